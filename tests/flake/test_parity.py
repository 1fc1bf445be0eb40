"""Small jobs that must come out the same in a plain venv and in a built environment.

Add a row to JOBS for each difference that is found. tests/parity/run compares whole projects.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import Project, hold_versions
from test_working_day import HATCH

SERVE = """
    import asyncio, pathlib

    STATIC = pathlib.Path(__file__).with_name("static")

    async def with_starlette(folder, name):
        from starlette.staticfiles import StaticFiles

        sent = []
        scope = {"type": "http", "method": "GET", "path": f"/{name}", "headers": []}
        scope["asgi"] = {"spec_version": "2.4"}

        async def send(message):
            sent.append(message)

        await StaticFiles(directory=folder)(scope, None, send)
        print(sent[0]["status"], sent[1]["body"].decode())

    async def with_aiohttp(folder, name):
        from aiohttp import test_utils, web

        app = web.Application()
        app.router.add_static("/", folder)
        async with test_utils.TestClient(test_utils.TestServer(app)) as client:
            answer = await client.get(f"/{name}")
            print(answer.status, await answer.text())

    def serve(how, folder=STATIC, name="a.txt"):
        asyncio.run(how(folder, name))
"""
APP = {
    "pyproject.toml": HATCH
    + """
[project]
name = "app"
version = "1"
requires-python = ">=3.13"
dependencies = ["aiohttp", "django", "pip", "starlette", "addon", "host"]
scripts = { app = "app:main", again = "app:again", child = "app:child" }

[tool.uv.sources]
addon = { path = "addon-1-py3-none-any.whl" }
host = { path = "host-1-py3-none-any.whl" }
""",
    "app/__init__.py": """
        import os, subprocess, sys

        def main():
            print("the project's")

        def again():
            print("twice") if sys.argv[1:] else os.execv(sys.argv[0], [sys.argv[0], "more"])

        def child():
            subprocess.run([sys.executable, "-I", "-c", "import app; app.main()"], check=True)
    """,
    "app/web.py": SERVE,
    "app/opens.py": "import ctypes; ctypes.CDLL('libsqlite3.so.0')",
    "app/static/a.txt": "served",
}
LISTING = "import pathlib; print(*sorted(p.name for p in {}.glob('*.py')))"
HOST = {
    "host/__init__.py": LISTING.format("pathlib.Path(__file__).resolve().parent"),
    "host/static/host.txt": "the host's",
    "host/template": "#!/usr/bin/env python\n",
    "host_tools.py": "import os\ndef main(): print('host')\nFOLDER = os.path.realpath(__file__)",
    "host-1.data/data/share/host/host.txt": "shared",
    "host-1.data/scripts/greet": "#!python\nimport app; app.main()",
}
ADDON = {
    "host/addon.py": "",
    "host/static/addon.txt": "the addon's",
    "addon.py": "def main(): print('addon')",
    "addon-1.data/data/share/host/addon.txt": "shared too",
}


def python(code):
    return f'python -c "{code}"'


def served(how, *where):
    return python(f"import sys; from app.web import *; serve({', '.join([how, *where])})")


SITE = "STATIC.parents[1]"
AGENT = "mkdir agent; echo 'print(\"traced\")' >agent/sitecustomize.py; PYTHONPATH=agent"
JOBS = {
    "Starlette serves the project's file": (served("with_starlette"), "200 served"),
    "aiohttp serves it": (served("with_aiohttp"), "200 served"),
    "a file of a package that two wheels share is served": (
        served("with_starlette", f"{SITE} / 'host/static'", "'addon.txt'"),
        "200 the addon's",
    ),
    "so is one below share": (
        served("with_aiohttp", "sys.prefix + '/share/host'", "'addon.txt'"),
        "200 shared too",
    ),
    "tarfile stores the project's files": (
        python(
            "import app.web, tarfile; tar = tarfile.open('t', 'w'); "
            "tar.add(app.web.STATIC, 's'); print(tar.getmember('s/a.txt').size)"
        ),
        "6",
    ),
    "a shared package sees both wheels' files": (python("import host"), "__init__.py addon.py"),
    "a single module lies beside the other packages": (
        python("import host_tools as t; print(t.os.path.isdir(t.FOLDER[:-13] + 'django'))"),
        "True",
    ),
    "the project's command beats a dependency's": ("app", "the project's"),
    "a dependant's command beats that of its requirement": ("tool", "addon"),
    "a dependency's script sees the project": ("greet", "the project's"),
    "a command runs beside another sitecustomize": (f"{AGENT} app", "traced\nthe project's"),
    "a command starts itself again": ("again", "twice"),
    "a command's child has the packages": ("child", "the project's"),
    "a command can be profiled": ('python -m cProfile -o out "$(command -v app)"', "the project's"),
    "a template keeps its first line": (
        python("import app.web as w; print(open(w.STATIC.parents[1] / 'host/template').read())"),
        "#!/usr/bin/env python",
    ),
    "so does Django's manage.py": (
        "django-admin startproject shop; head -n 1 shop/manage.py",
        "#!/usr/bin/env python",
    ),
    "pip has its commands": ('cd "$VENV/bin"; echo pip*', "pip pip3 pip3.13"),
    "the project's module is unchanged, though it opens a library": (
        python("import app; print(open(app.__file__).read().split()[:2])"),
        "['import', 'os,']",
    ),
    "it is a venv": (
        python(
            "import os, site, sys; print(sys.prefix != sys.base_prefix, site.ENABLE_USER_SITE, "
            "os.path.samefile(sys.prefix, os.environ['VENV']))"
        ),
        "True False True",
    ),
    "a venv that is made from it is empty": (
        "python -m venv --without-pip new; new/bin/"
        + python("import importlib.util as u, sys; print(u.find_spec('app'), sys.prefix[-4:])"),
        "None /new",
    ),
    "Python sets no variable": (
        "env -i $VENV/bin/" + python("import os; print([v for v in os.environ if 'LC_' not in v])"),
        "[]",
    ),
    "uv lists its packages": (
        '$UV pip list --quiet --python "$VENV" --format freeze | grep -E "^(addon|app|host)="',
        "addon==1\napp==1\nhost==1",
    ),
    "uv finds its requirements met": (
        '$UV pip check --python "$VENV" 2>&1 | tail -n 1',
        "All installed packages are compatible",
    ),
    "RECORD has a command's true size": (
        python(
            "from importlib.metadata import files; "
            "print({f.size == f.locate().stat().st_size for f in files('app') if 'bin' in f.parts})"
        ),
        "{True}",
    ),
}
UV = str(Path(sys.executable).with_name("uv"))


@pytest.fixture(scope="module")
def venvs(tmp_path_factory, nix, url):
    folder = tmp_path_factory.mktemp("parity")
    project = Project(folder / "project", nix, url)
    project.write(APP)
    project.wheel("host", HOST, commands={"app": "host_tools:main", "tool": "host_tools:main"})
    project.wheel("addon", ADDON, requires=["host"], commands={"tool": "addon:main"})
    with pytest.MonkeyPatch.context() as monkeypatch:
        hold_versions(monkeypatch)
        project.init("--python", "3.13")
        base = nix("eval", "--raw", ".#python313Packages.python.interpreter").stdout
        subprocess.run([UV, "venv", "--python", base, folder / "plain"], check=True)
        # uv installs in parallel. pip installs requirements first, which settles whose file wins.
        for one in (*sorted(project.folder.glob("*.whl"), reverse=True), project.folder):
            install = [UV, "pip", "install", "--no-sources", "--python", folder / "plain", one]
            subprocess.run(install, check=True)
    project.nix("build", "--out-link", folder / "built")
    return {"plain": folder / "plain", "built": (folder / "built").resolve()}


def outcome(script, venv, folder):
    folder.mkdir()
    variables = {"PATH": f"{venv}/bin:{os.defpath}", "HOME": folder, "VENV": venv, "UV": UV}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=variables, capture_output=True, text=True
    )
    return done.stdout.strip(), done.stderr


@pytest.mark.parametrize("job", JOBS)
def test_the_same_outcome(venvs, job, tmp_path):
    script, expected = JOBS[job]
    outcomes = {name: outcome(script, venv, tmp_path / name) for name, venv in venvs.items()}
    assert outcomes == {"plain": (expected, ""), "built": (expected, "")}


def test_python_has_its_packages_through_any_link(venvs, tmp_path):
    """As through a profile or `environment.systemPackages`. A plain venv can't do that."""
    (tmp_path / "bin").mkdir()
    for name in ("python3", "app"):
        (tmp_path / "bin" / name).symlink_to(venvs["built"] / "bin" / name)
    script = "python3 -c 'import app; app.main()'; app"
    assert outcome(script, tmp_path, tmp_path / "home") == ("the project's\nthe project's", "")


def test_a_package_that_one_wheel_owns_is_one_link(venvs):
    (site,) = venvs["built"].glob("lib/*/site-packages")
    assert (site / "django").is_symlink()
