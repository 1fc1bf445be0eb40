TEXT = b"moored " * 1000


def use_brotli():
    import brotli

    packed = brotli.compress(TEXT)
    assert len(packed) < 100 and brotli.decompress(packed) == TEXT


def use_duckdb():
    import duckdb

    duckdb.sql("copy (from range(101) t(n)) to 'n.parquet'")
    assert duckdb.sql("select sum(n) from 'n.parquet'").fetchall() == [(5050,)]


def use_fastparquet():
    import fastparquet
    import pandas

    fastparquet.write("n.parquet", pandas.DataFrame({"n": range(101)}), compression="zstd")
    assert fastparquet.ParquetFile("n.parquet").to_pandas().n.sum() == 5050


def use_grpcio():
    from concurrent.futures import ThreadPoolExecutor

    import grpc

    methods = {"Up": grpc.unary_unary_rpc_method_handler(lambda text, _: text.upper())}
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler("S", methods)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        assert channel.unary_unary("/S/Up")(b"quay", timeout=60) == b"QUAY"
    server.stop(None)


def use_lxml():
    from lxml import etree

    assert etree.fromstring("<a><b>2</b><b>40</b></a>").xpath("sum(//b)") == 42


def use_lz4():
    import lz4.frame

    packed = lz4.frame.compress(TEXT)
    assert len(packed) < 200 and lz4.frame.decompress(packed) == TEXT


def use_msgpack():
    from msgpack._cmsgpack import Packer

    assert Packer().pack([1, "a"]) == b"\x92\x01\xa1a"


def use_msgspec():
    import msgspec

    assert msgspec.json.decode(b"[1, 2]", type=tuple[int, float]) == (1, 2.0)


def use_orjson():
    import orjson

    assert orjson.dumps({"b": 1, "a": None}, option=orjson.OPT_SORT_KEYS) == b'{"a":null,"b":1}'


def use_pandas():
    import pandas

    frame = pandas.DataFrame({"key": list("abab"), "n": [1, 2, 3, 4]})
    assert frame.groupby("key").n.sum().to_dict() == {"a": 4, "b": 6}


def use_polars():
    import polars

    frame = polars.DataFrame({"key": list("abab"), "n": [1, 2, 3, 4]})
    assert frame.group_by("key").sum().sort("key").rows() == [("a", 4), ("b", 6)]


def use_protobuf():
    from google.protobuf.duration_pb2 import Duration
    from google.protobuf.internal import api_implementation

    assert api_implementation.Type() == "upb"
    assert Duration(seconds=150).SerializeToString() == b"\x08\x96\x01"


def use_pyarrow():
    import pyarrow.compute
    import pyarrow.dataset
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"n": range(101)}), "n.parquet")
    column = pyarrow.dataset.dataset("n.parquet").to_table()["n"]
    assert pyarrow.compute.sum(column).as_py() == 5050


def use_pydantic_core():
    from pydantic_core import SchemaValidator

    validator = SchemaValidator({"type": "list", "items_schema": {"type": "int"}})
    assert validator.validate_json('["7", 8]') == [7, 8]


def use_pyyaml():
    import yaml

    assert yaml.load("a: [1, yes]", yaml.CSafeLoader) == {"a": [1, True]}


def use_rapidfuzz():
    from rapidfuzz.distance import metrics_cpp

    assert metrics_cpp.levenshtein_distance("kitten", "sitting") == 3


def use_regex():
    import regex

    assert regex.findall(r"\p{Lu}+", "aÄBc") == ["ÄB"]


def use_xxhash():
    import xxhash

    assert xxhash.xxh64(b"").hexdigest() == "ef46db3751d8e999"


def use_zstandard():
    import zstandard

    packed = zstandard.compress(TEXT)
    assert len(packed) < 100 and zstandard.decompress(packed) == TEXT
