"""The first process in new namespaces: `inside.py SOCKET COMMAND...`.

With the relay's socket, the command gets a proxy that leads there. With an empty SOCKET it has
only loopback, and the store is read-only, as it is for any user but root.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading

import relay

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def raise_loopback() -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def offer_proxy(path: str) -> None:
    """The proxy variables can't name a Unix socket, so a port on loopback leads to it."""
    listener = socket.create_server(("127.0.0.1", 0))

    def forward(client: socket.socket) -> None:
        with client, socket.socket(socket.AF_UNIX) as outside:
            outside.connect(path)
            relay.join(client, outside)

    def accept() -> None:
        while True:
            threading.Thread(target=forward, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        os.environ[name] = f"http://127.0.0.1:{listener.getsockname()[1]}"


def main(path: str, *command: str) -> int:
    raise_loopback()
    if path:
        offer_proxy(path)
    elif os.access("/nix/store", os.W_OK):
        subprocess.run(["mount", "--bind", "-o", "ro", "/nix/store", "/nix/store"], check=True)
    try:
        status = subprocess.call(command)
    except OSError as error:
        print(error, file=sys.stderr)
        return 127
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
