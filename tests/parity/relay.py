"""An HTTP proxy on a Unix socket. It is the only way out of an installer's network namespace."""

import contextlib
import socket
import socketserver
import threading
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import urlsplit

Address = tuple[str, int]


def address_of(url: str) -> Address:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (80 if parts.scheme == "http" else 443)


def join(one: socket.socket, other: socket.socket) -> None:
    """Copies in both directions, until both have ended."""

    def copy(source: socket.socket, target: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    back = threading.Thread(target=copy, args=(other, one), daemon=True)
    back.start()
    copy(one, other)
    back.join()


class Relay(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, path: Path, allowed: Collection[Address]) -> None:
        super().__init__(str(path), _Connection)
        self.path = path
        self.allowed = allowed
        self.refused: set[Address] = set()


class _Connection(socketserver.StreamRequestHandler):
    server: Relay
    rbufsize = 0  # A buffer would swallow the bytes that follow the request's head.

    def handle(self) -> None:
        head = [self.rfile.readline()]
        while head[-1].strip():
            head.append(self.rfile.readline())
        try:
            method, target, _ = head[0].decode().split()
            address = address_of(f"//{target}" if method == "CONNECT" else target)
        except ValueError:
            return
        if address not in self.server.allowed:
            self.server.refused.add(address)
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            return
        with contextlib.suppress(OSError), socket.create_connection(address) as index:
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                index.sendall(b"".join(head))
            join(self.connection, index)


@contextlib.contextmanager
def serving(path: Path, allowed: Collection[Address]) -> Iterator[Relay]:
    with Relay(path, allowed) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
