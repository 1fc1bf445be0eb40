"""In a new network namespace: starts a web service, prints its answers, and stops it."""

import fcntl
import json
import signal
import socket
import struct
import subprocess
import sys
import time
import urllib.error
import urllib.request

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def ask(service, address):
    while service.poll() is None:
        try:
            return json.load(
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address)
            )
        except urllib.error.URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError):
                raise
            time.sleep(0.1)
    sys.exit(f"the service ended with status {service.returncode}")


def main(command, variables, user, addresses):
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    stranger = {"user": user, "group": user, "extra_groups": []} if user else {}
    with subprocess.Popen(
        command, cwd="/", env=variables, stdout=sys.stderr, **stranger
    ) as service:
        try:
            print(json.dumps([ask(service, address) for address in addresses]))
        finally:
            service.terminate()
    # With any other status, `systemctl stop` would leave the unit failed.
    assert service.returncode in (0, -signal.SIGTERM), service.returncode


main(**json.loads(sys.argv[1]))
