"""Fixtures that several commands' tests share. Every input is built when the test runs."""

import base64
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import textwrap
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from wheelmoor.builder import hook as builder_hook
from wheelmoor.core import hook as core_hook
from wheelmoor.tools.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def wheelmoor(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as refusal:
            status = refusal.code
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def hook(capsys):
    """Takes steps as the setup hooks would, in a derivation with these attributes.

    `site` is the package's site-packages, in the prefix above it. `plan` adds to a wheel's plan.
    """

    def run(steps, site, *more, plan=None, **attributes):
        values = {"prefix": site.parent, "sitePackages": site.name, "path": site.parent}
        values |= {"python": sys.executable, "store": site.parent, "patchelf": "patchelf"}
        if plan is None and {"install", "compile"}.intersection(steps.split(",")):
            plan = {}
        if plan is not None:
            usual = {"route": "release", "name": "demo", "version": "1", "facts": {}}
            values["wheelPlan"] = json.dumps(usual | plan)
        words = [
            f"{name}={item}"
            for name, items in (values | attributes).items()
            for item in (items if isinstance(items, list) else [items])
        ]
        main = (
            builder_hook.main
            if {"wheelPlan", "environment"} & {*values, *attributes}
            else core_hook.main
        )
        return Run(main([steps, *words, *more]), *capsys.readouterr())

    return run


@pytest.fixture
def tree(tmp_path):
    """Writes {relative path: content} below a named directory. A final slash makes a folder."""

    def write(name, files):
        top = tmp_path / name
        top.mkdir(parents=True, exist_ok=True)
        for relative, content in files.items():
            path = top / relative
            path.parent.mkdir(parents=True, exist_ok=True)
            if relative.endswith("/"):
                path.mkdir(exist_ok=True)
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_text(textwrap.dedent(content), encoding="utf-8")
        return top

    return write


@pytest.fixture(scope="session")
def snapshot():
    """Gives {relative path: (mode, digest or link target)} for all below a directory."""

    def content(path):
        if path.is_symlink():
            return os.readlink(path)
        if path.is_dir():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def take(top):
        paths = (Path(d, n) for d, folders, files in os.walk(top) for n in folders + files)
        return {str(p.relative_to(top)): (p.lstat().st_mode, content(p)) for p in paths}

    return take


@pytest.fixture
def make_wheel(tmp_path):
    """Builds demo 1.0 from {member: content}. A content of None drops a standard member."""

    def build(files, *, executable=(), name="demo-1.0-py3-none-any.whl", method=None):
        members = {
            "demo-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n",
            "demo-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            **files,
        }
        record = "demo-1.0.dist-info/RECORD,,\n"
        path = tmp_path / name
        with zipfile.ZipFile(path, "w") as archive:
            for member, content in members.items():
                if content is None:
                    continue
                data = content.encode() if isinstance(content, str) else content
                info = zipfile.ZipInfo(member)
                info.external_attr = (0o100755 if member in executable else 0o100644) << 16
                archive.writestr(info, data, zipfile.ZIP_DEFLATED if method is None else method)
                digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
                record += f'"{member}",sha256={digest.decode()},{len(data)}\n'
            if "demo-1.0.dist-info/RECORD" not in members:
                archive.writestr("demo-1.0.dist-info/RECORD", record)
        return path

    return build


@pytest.fixture(scope="session")
def shared_library(tmp_path_factory):
    """Compiles C source, and gives the library's bytes."""
    if shutil.which("gcc") is None:
        pytest.skip("gcc is not on PATH")

    @functools.cache
    def build(source, *flags):
        output = tmp_path_factory.mktemp("gcc") / "library.so"
        if sys.platform == "darwin":
            flags = (*flags, "-undefined", "dynamic_lookup")
        command = ["gcc", "-shared", "-fPIC", "-o", output, "-xc", "-", "-xnone", *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return output.read_bytes()

    return build


@pytest.fixture(scope="session")
def extension(shared_library):
    """Gives the bytes of an extension module whose initialisation first runs `statement`."""

    def build(name, statement="", *flags):
        # The stable ABI's layout, so that no Python headers are needed.
        source = f"""
            #include <stdlib.h>
            int helper(void);
            void *PyModuleDef_Init(void *);
            static struct {{ void *head[5]; const char *name; void *rest[7]; }} definition =
                {{{{(void *)1}}, "{name}"}};
            void *PyInit_{name}(void) {{ {statement}; return PyModuleDef_Init(&definition); }}
        """
        return shared_library(source, *flags)

    return build


@pytest.fixture(scope="session")
def other_python():
    """Finds Python X.Y on PATH, in pyenv or through uv; skips the test without it."""

    def output(*command):
        if shutil.which(command[0]) is None:
            return ""
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def candidates(version):
        if root := output("pyenv", "root"):
            yield from map(str, Path(root).glob(f"versions/{version}.*/bin/python"))
        yield f"python{version}"
        yield output("uv", "python", "find", "--no-python-downloads", version)

    @functools.cache
    def find(version):
        ask = "import sys; print('%d.%d ' % sys.version_info[:2] + sys.executable)"
        for candidate in candidates(version):
            found, _, executable = output(candidate, "-c", ask).partition(" ")
            if found == version:
                return executable
        pytest.skip(f"Python {version} is not on PATH, in pyenv or known to uv")

    return find
