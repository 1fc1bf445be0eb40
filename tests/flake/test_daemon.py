"""An ordinary user, whose Nix is a daemon with build users. tests/daemon-root has the machine."""

import json
import os
import shutil
import subprocess
import uuid
import zipfile

import pytest
from conftest import ROOT, Project
from test_plain_uv import ours
from test_working_day import HATCH

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a daemon its build users"),
]

HOME = "/home/alice"
WHEELMOOR = f"path:{HOME}/wheelmoor"
TAG = "py3-none-manylinux_2_28_x86_64"
UV = f"nix run {WHEELMOOR}#uv --"
APP = {
    "pyproject.toml": f"""{HATCH}
[project]
name = "app"
version = "1"
requires-python = ">=3.13"
dependencies = ["first"]
scripts.app = "app:main"
[dependency-groups]
dev = ["pytest"]
[tool.uv.sources]
first = {{ path = "first-1-{TAG}.whl" }}
""",
    "app/__init__.py": "import first\ndef main(): print(first.NAME)",
    "tests/test_app.py": "import app\ndef test_it(): assert app.first.NAME == 'first'",
}


def native_wheel(folder, name):
    """Its module and its program need libstdc++ and the loader, and give its name."""

    def compiled(code, *options):
        command = ["g++", "-xc++", "-", "-fPIC", "-o", folder / "compiled", *options]
        subprocess.run(command, input=f"#include <iostream>\n{code}".encode(), check=True)
        content = (folder / "compiled").read_bytes()
        (folder / "compiled").unlink()
        return content

    info = f"{name}-1.dist-info"
    files = {
        f"{name}/__init__.py": "import ctypes\n"
        f"ctypes.CDLL(__path__[0] + '/lib{name}.so')\nNAME = __name__",
        f"{name}/lib{name}.so": compiled("void say() { std::cout << 1; }", "-shared"),
        f"{name}-1.data/scripts/{name}": compiled(f'int main() {{ std::cout << "{name}\\n"; }}'),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {TAG}",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(folder / f"{name}-1-{TAG}.whl", "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if "/scripts/" in path else 0o100644) << 16
            wheel.writestr(entry, content)


def importing(name):
    return f"python -c 'import {name}; print({name}.NAME)'"


class Alice:
    """Calling her runs a shell script in her home."""

    def __init__(self, root, process, nixpkgs, programs):
        self.root, self.home, self._nixpkgs = root, root / HOME.lstrip("/"), nixpkgs
        self.given = set()  # What was in her home before the tests.
        namespaces = f"/proc/{process.pid}/ns"
        kept = ("UV_", "PIP_", "SSL_", "NIX_SSL_", "http", "HTTP", "no_proxy", "NO_PROXY")
        path = ["/nix/var/nix/profiles/default", programs["bash"], programs["coreutils"], "~/git"]
        self._command = [
            *("nsenter", f"--mount={namespaces}/mnt", f"--pid={namespaces}/pid_for_children"),
            *("--setuid=1000", "--setgid=1000", "/usr/bin/env", "-i", "-C", HOME, f"HOME={HOME}"),
            *(f"{name}={value}" for name, value in os.environ.items() if name.startswith(kept)),
            "PATH=" + ":".join(f"{folder.replace('~', HOME)}/bin" for folder in path),
        ]

    def __call__(self, script):
        command = [*self._command, "bash", "-ec", script]
        done = subprocess.run(command, input="", capture_output=True, text=True)
        assert not done.returncode and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done

    def own(self):
        """Gives her what the test has put into her home."""
        subprocess.run(["chown", "-hR", "1000:1000", self.home], check=True)

    def clear(self):
        """Deletes all that she has made."""
        made = {*self.home.iterdir(), *self.root.glob("tmp/*")} - self.given
        subprocess.run(["rm", "-rf", *made], check=True)

    def lock(self, folder):
        self(f"cd {folder}; nix flake lock --override-input nixpkgs path:{self._nixpkgs}")

    def project(self, name):
        project = Project(self.home / name, None, WHEELMOOR)
        native_wheel(project.folder, "first")
        project.write(APP)
        self.own()
        self(f"cd {name}; nix run {WHEELMOOR}#init -- --wheelmoor {WHEELMOOR} --python 3.13")
        self.lock(name)


def copy_wheelmoor(folder):
    """With a comment that no cache has seen, so the daemon must build all that is wheelmoor's."""
    folder.mkdir()
    for name in ("hooks", "pkgs", "python", "templates"):
        ignore = shutil.ignore_patterns("__pycache__", "*.egg-info")
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=ignore)
    for name in ("flake.nix", "flake.lock", "pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    with (folder / "python/wheelmoor/__init__.py").open("a") as file:
        file.write(f"# {uuid.uuid4()}\n")


@pytest.fixture(scope="module")
def alice(programs, tmp_path_factory):
    root = tmp_path_factory.mktemp("daemon") / "root"
    command = [ROOT / "tests/daemon-root", root, programs["bash"], programs["coreutils"]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    try:
        with subprocess.Popen(command, text=True, **pipes) as process:
            nixpkgs = process.stdout.readline().strip()
            assert nixpkgs, "the machine did not start"
            alice = Alice(root, process, nixpkgs, programs)
            copy_wheelmoor(alice.home / "wheelmoor")
            for name in ("second", "third"):
                native_wheel(alice.home, name)
            Project(alice.home / "pure", None, None).wheel("pure", {"pure.py": "NAME = 'pure'"})
            alice.own()
            alice(f"nix build --out-link git {programs['gitMinimal']}")
            alice.lock("wheelmoor")
            alice.given = set(alice.home.iterdir())
            yield alice
    finally:
        shutil.rmtree(root)


def test_only_the_daemon_writes_the_store_and_its_users_build(alice):
    assert alice("id -u").stdout == "1000\n"
    assert "Read-only file system" in alice("! touch /nix/store/file").stderr
    assert "Permission denied" in alice("! touch /nix/var/nix/gcroots/file").stderr
    store = json.loads(alice("nix store info --json").stdout)
    assert (store["url"], store["trusted"]) == ("daemon", 0)

    built = alice(f"nix build --no-link --print-out-paths {WHEELMOOR}#wheelmoor").stdout.strip()
    assert json.loads(alice(f"nix path-info --json {built}").stdout)[built]["ultimate"]
    assert (alice.root / "nix/var/nix/userpool/30001").exists()


def test_a_project_builds_runs_and_is_tested(alice):
    alice.project("built")
    script = "nix build; result/bin/app; result/bin/first; nix run; nix flake check -L"
    done = alice(f"cd built; {script}")
    assert done.stdout == "first\n" * 3 and "1 passed" in done.stderr


def test_the_shell_takes_new_packages_and_so_does_the_pin(alice):
    alice.project("edited")

    def shell(script):
        return alice(f'cd edited; nix develop -c bash -ec "{script}"')

    done = shell("pytest -q >&2; app; first")
    assert done.stdout == "first\n" * 2 and len(ours(done)) == 1, done.stderr  # Which code it runs.
    done = shell(f"pip install -q ../third-*.whl; third; {importing('third')}")
    assert done.stdout == "third\n" * 2

    # This wheel's file lands in a folder that was a link into the store.
    Project(alice.home / "addon", None, None).wheel("addon", {"first/addon.py": "NAME = 'addon'"})
    alice.own()
    assert shell(f"uv pip install ../addon/*.whl; {importing('first.addon')}").stdout == "addon\n"
    assert shell("wheelmoor venv --reset >&2; ! type third && app").stdout == "first\n"

    done = shell(
        "cp ../second-*.whl .; uv add ./second-*.whl; second; git add .; wheelmoor pin >&2"
    )
    assert done.stdout == "second\n"
    assert alice("cd edited; git add .; nix build; result/bin/second").stdout == "second\n"
    assert len(ours(shell("second"))) == 1


def test_the_shell_of_a_project_that_she_cannot_write(alice):
    alice.project("read-only")
    done = alice("cd read-only; chmod -R a-w .; nix develop -i -c app; nix develop -c app")
    assert done.stdout == "first\n" * 2 and len(ours(done)) == 2, done.stderr


@pytest.mark.parametrize(
    "script",
    [
        f"{UV} init -q --bare; {UV} add ~/second-*.whl; {UV} run second",
        f"{UV} venv; {UV} pip install ~/second-*.whl; .venv/bin/{importing('second')}",
        f"{UV} venv --seed; .venv/bin/pip install -q ~/second-*.whl; .venv/bin/second",
        f"{UV} run --with ~/second-*.whl {importing('second')}",
        f"{UV} tool run --from ~/second-*.whl second",
    ],
    ids=["add", "pip", "seed", "with", "tool"],
)
def test_plain_uv_needs_no_second_command(alice, script):
    done = alice(f"cd $(mktemp -d -p .); mkdir demo; cd demo; {script}")
    assert (done.stdout, ours(done)) == ("second\n", [])


def test_what_she_has_outlives_garbage_collection_and_no_longer(alice):
    alice.clear()
    alice.project("kept")
    alice("cd kept; nix build; nix develop -i -c true")  # That shell has no Nix on its PATH.
    uv = alice(f"nix build --no-link --print-out-paths {WHEELMOOR}#uv").stdout.strip()
    alice(
        f"""PATH={uv}/bin
        uv venv native; uv pip install -p native second-*.whl
        uv venv plain; uv pip install -p plain pure/*.whl
        uv venv --seed seeded
        uv venv empty
        uv tool install third-*.whl"""
    )

    venv, pip = "kept/.wheelmoor/venv", "-m pip install -q third-*.whl"
    uses = {
        "kept/result": ("kept/result/bin/app", "first"),
        venv: (f"{venv}/bin/python {pip}; {venv}/bin/third; {venv}/bin/app", "third first"),
        "native": (f"native/bin/second; native/bin/{importing('second')}", "second second"),
        ".local": (".local/bin/third", "third"),
        "seeded": (f"seeded/bin/python {pip}; seeded/bin/third", "third"),
        "plain": (f"plain/bin/{importing('pure')}", "pure"),
        "empty": ("empty/bin/python -c 'print(1)'", "1"),
    }
    # Each goes before the next is tried, since its roots could hide that the next has none.
    for folder, (script, expected) in uses.items():
        alice("nix store gc")
        assert not (alice.root / uv.lstrip("/")).exists()
        assert f"{HOME}/{folder}" in alice("nix-store --gc --print-roots").stdout
        assert alice(f"{script}; rm -r {folder}").stdout.split() == expected.split()

    alice("nix store gc; nix store verify --all --no-trust")
    assert not list(alice.root.glob("nix/store/*python*")), alice("nix-store --gc --print-roots")
