import asyncio
import os
import subprocess
import sys
from pathlib import Path


def said(name, *arguments):
    """What a program of the environment prints."""
    command = [Path(sys.executable).with_name(name), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout


def use_aiohttp():
    from aiohttp import _http_parser, test_utils, web  # noqa: F401

    async def answer(request):
        return web.Response(text=request.query["word"].upper())

    async def ask():
        application = web.Application()
        application.router.add_get("/", answer)
        async with test_utils.TestClient(test_utils.TestServer(application)) as client:
            return await (await client.get("/?word=quay")).text()

    assert asyncio.run(ask()) == "QUAY"


def use_bcrypt():
    import bcrypt

    hashed = bcrypt.hashpw(b"right", bcrypt.gensalt(4))
    assert bcrypt.checkpw(b"right", hashed) and not bcrypt.checkpw(b"wrong", hashed)


def use_cffi():
    import cffi

    ffi = cffi.FFI()
    ffi.cdef("double cos(double);")
    assert ffi.dlopen("libm.so.6").cos(0) == 1
    assert ffi.callback("int(int)", lambda n: n + 1)(41) == 42


def use_cmake():
    Path("s.cmake").write_text('math(EXPR n "6 * 7")\nmessage(STATUS ${n})')
    assert said("cmake", "-P", "s.cmake") == "-- 42\n"


def use_coverage():
    Path("half.py").write_text("if len('a') > 1:\n    print()\n")
    os.environ["COVERAGE_CORE"] = "ctrace"
    said("coverage", "run", "half.py")
    assert said("coverage", "report", "--format=total") == "50\n"


def use_cryptography():
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    cipher = Cipher(algorithms.AES(bytes(16)), modes.ECB())
    assert cipher.encryptor().update(bytes(16)).hex() == "66e94bd4ef8a2c3b884cfa59ca342b2e"


def use_cython():
    Path("quay.pyx").write_text("def twice(int n): return 2 * n")
    said("cython", "-3", "quay.pyx")
    assert "PyInit_quay" in Path("quay.c").read_text()


def use_debugpy():
    import json
    import socket

    import debugpy

    with socket.create_connection(debugpy.listen(("127.0.0.1", 0)), 60) as connection:
        body = {"seq": 1, "type": "request", "command": "initialize"}
        text = json.dumps(body | {"arguments": {"adapterID": "test"}}).encode()
        connection.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(text), text))
        heard = b""
        while b"supportsConditionalBreakpoints" not in heard:
            more = connection.recv(9999)
            assert more
            heard += more


def use_greenlet():
    from greenlet import getcurrent, greenlet

    other = greenlet(lambda n: getcurrent().parent.switch(n + 1) * 2)
    assert (other.switch(1), other.switch(21)) == (2, 42)


def use_mypy():
    assert "[assignment]" in said("mypy", "-c", "n: int = 'a'")


def use_ninja():
    Path("build.ninja").write_text("rule say\n  command = echo 42 >$out\nbuild answer: say\n")
    said("ninja")
    assert Path("answer").read_text() == "42\n"


def use_psutil():
    import psutil

    with open("held", "w"):
        assert os.path.abspath("held") in [file.path for file in psutil.Process().open_files()]


def use_py_spy():
    Path("busy.py").write_text("def spin():\n    sum(n for n in range(10**7))\nspin()\nspin()")
    python = os.readlink("/proc/self/exe")
    said("py-spy", "record", "--format=raw", "--output=stacks", "--", python, "busy.py")
    assert "spin (busy.py" in Path("stacks").read_text()


def use_pynacl():
    from nacl.secret import SecretBox

    box = SecretBox(bytes(32))
    assert box.decrypt(box.encrypt(b"quay")) == b"quay"


def use_pyzmq():
    import zmq

    with zmq.Context() as context, context.socket(zmq.PAIR) as a, context.socket(zmq.PAIR) as b:
        b.connect(f"tcp://127.0.0.1:{a.bind_to_random_port('tcp://127.0.0.1')}")
        b.send(b"quay")
        assert a.recv() == b"quay"


def use_ruff():
    Path("idle.py").write_text("import os\n")
    assert "F401" in said("ruff", "check", "--select=F", "idle.py")


def use_uv():
    said("uv", "init", "--bare", "--name=quay", "--python=3.13", "--offline")
    said("uv", "version", "--bump=minor", "--frozen")
    assert 'version = "0.2.0"' in Path("pyproject.toml").read_text()


def use_uvloop():
    import uvloop

    async def later():
        return type(asyncio.get_running_loop()), await asyncio.sleep(0.01, 42)

    assert uvloop.run(later()) == (uvloop.Loop, 42)
