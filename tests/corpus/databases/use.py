"""No server runs in the sandbox, so the clients encode, decode, or talk to one that they bring."""

import socket
import threading


def refusing_server():
    """The port of a server that answers a PostgreSQL client's greeting with an error."""
    server = socket.create_server(("127.0.0.1", 0))

    def serve():
        connection, _ = server.accept()
        connection.recv(1000)
        body = b"SFATAL\0C28000\0Mno berth\0\0"
        connection.sendall(b"E" + (len(body) + 4).to_bytes(4, "big") + body)
        connection.recv(1)

    threading.Thread(target=serve, daemon=True).start()
    return server.getsockname()[1]


def is_told_off(connect):
    try:
        connect(f"postgresql://me@127.0.0.1:{refusing_server()}/db?sslmode=disable")
    except Exception as error:
        return "no berth" in str(error)


def use_apsw():
    import apsw

    database = apsw.Connection("db")
    database.execute("create virtual table t using fts5(x); insert into t values ('a b'), ('c')")
    assert database.execute("select x from t where t match 'b'").fetchall() == [("a b",)]


def use_asyncpg():
    import asyncio

    import asyncpg

    assert is_told_off(lambda url: asyncio.run(asyncpg.connect(url)))


def use_confluent_kafka():
    from confluent_kafka import Producer

    producer, offsets = Producer({"test.mock.num.brokers": 1}), []
    for text in ("a", "b"):
        producer.produce(
            "t", text, partition=0, on_delivery=lambda _, m: offsets.append(m.offset())
        )
    producer.flush(60)
    assert offsets == [0, 1]


def use_hiredis():
    import hiredis

    reader = hiredis.Reader()
    reader.feed(b"*2\r\n:7\r\n$2\r\nok\r\n")
    assert reader.gets() == [7, b"ok"]


def use_lmdb():
    import lmdb

    with lmdb.open("db") as database:
        with database.begin(write=True) as transaction:
            transaction.put(b"key", b"value")
        with database.begin() as transaction:
            assert transaction.get(b"key") == b"value"


def use_psycopg():
    import psycopg

    assert psycopg.pq.__impl__ == "binary"
    assert is_told_off(lambda url: psycopg.connect(url, gssencmode="disable"))


def use_psycopg2_binary():
    import psycopg2

    assert is_told_off(lambda url: psycopg2.connect(url, gssencmode="disable"))


def use_pymongo():
    import bson

    assert bson.has_c() and bson.encode({"a": 1}) == b"\x0c\0\0\0\x10a\0\x01\0\0\0\0"


def use_sqlalchemy():
    import sqlalchemy
    from sqlalchemy.util import has_compiled_ext

    with sqlalchemy.create_engine("sqlite://").connect() as connection:
        assert has_compiled_ext() and connection.scalar(sqlalchemy.text("select 6 * 7")) == 42
