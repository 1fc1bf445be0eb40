"""These tests use the flake from outside, as a user does, through tests/bootstrap/nix."""

import os
import shutil
import subprocess
import textwrap
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def url():
    return f"git+file://{ROOT}?shallow=1"


@pytest.fixture(scope="session")
def nix():
    def run(*arguments, cwd=ROOT, status=0, input=""):
        command = [ROOT / "tests/bootstrap/nix", *arguments]
        result = subprocess.run(command, cwd=cwd, input=input, capture_output=True, text=True)
        assert status in (None, result.returncode), result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def user_flake(tmp_path, url):
    """Write a flake in another folder. Its outputs may use `nixpkgs`, `wheelmoor` and `system`."""

    def write(outputs):
        (tmp_path / "flake.nix").write_text(
            f"""{{
              inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";
              inputs.wheelmoor.url = "{url}";
              outputs = {{ nixpkgs, wheelmoor, ... }}: let system = "x86_64-linux"; in {outputs};
            }}"""
        )
        return tmp_path

    return write


class Project:
    """A user's folder, in git."""

    def __init__(self, folder, nix, url):
        self.folder, self._nix, self._url = folder, nix, url
        folder.mkdir()
        self.git("init", "--quiet")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=", *arguments]
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(textwrap.dedent(text))
        self.git("add", ".")

    def wheel(self, name, files, *, version="1", requires=(), commands=None):
        """Adds a pure wheel of {file name: text}. A file that begins with `#!` is executable."""
        info = f"{name}-{version}.dist-info"
        metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        metadata += [f"Requires-Dist: {other}" for other in requires]
        entries = [f"{command} = {function}" for command, function in (commands or {}).items()]
        files = files | {
            f"{info}/METADATA": "\n".join(metadata),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
            f"{info}/entry_points.txt": "\n".join(["[console_scripts]", *entries]),
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        with zipfile.ZipFile(self.folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                entry = zipfile.ZipInfo(path)
                entry.external_attr = (0o100755 if text.startswith("#!") else 0o100644) << 16
                wheel.writestr(entry, text)
        self.git("add", ".")

    def nix(self, *arguments):
        return self._nix(*arguments, cwd=self.folder)

    def fails(self, *arguments):
        """The log of a command that must fail."""
        done = self._nix(*arguments, cwd=self.folder, status=None)
        assert done.returncode, done.stderr
        return done.stderr

    def init(self, *options):
        return self.nix("run", f"{self._url}#init", "--", "--wheelmoor", self._url, *options).stdout

    def give(self, arguments):
        """Adds Nix code to `settings`, which are the arguments of buildPinnedEnv."""
        self._add_after("settings = pkgs: {", arguments)

    def give_outputs(self, arguments):
        """Adds Nix code to the arguments of projectOutputs."""
        self._add_after("inherit nixpkgs;", arguments)

    def _add_after(self, line, code):
        flake = self.folder / "flake.nix"
        assert line in flake.read_text()
        flake.write_text(flake.read_text().replace(line, f"{line} {code}"))

    def python(self, code):
        """What the production environment prints, with nothing of this machine's on PATH."""
        built = self.nix("build", "--no-link", "--print-out-paths").stdout.strip()
        command = [f"{built}/bin/python", "-c", code]
        return subprocess.check_output(command, cwd="/", env={"PATH": ""}, text=True).strip()


@pytest.fixture
def new_project(tmp_path, nix, url, monkeypatch):
    """Makes a project of {file name: text}."""
    state = Path(nix("eval", "--impure", "--expr", "<nixpkgs>").stdout.strip()).parent
    monkeypatch.setenv("WHEELMOOR_BOOTSTRAP_DIR", str(state))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def make(files, name="my project"):
        project = Project(tmp_path / name, nix, url)
        project.write(files)
        return project

    return make


@pytest.fixture(scope="module")
def programs(nix, url):
    """The store paths of wheelmoor and its uv, and of what a NixOS user has on PATH."""

    def built(*what):
        return nix("build", "--no-link", "--print-out-paths", *what).stdout.strip()

    found = {
        name: built("--file", "<nixpkgs>", name) for name in ("bash", "coreutils", "gitMinimal")
    }
    return found | {name: built(f"{url}#{name}") for name in ("wheelmoor", "uv")}


@pytest.fixture
def bare(programs, tmp_path):
    """Gives the command that runs a shell script in a root with no loader, as on NixOS."""
    home = tmp_path / "home"
    home.mkdir()
    paths = [programs["bash"], programs["coreutils"], str(home)]
    kept = ("UV_", "PIP_", "SSL_", "http", "HTTP", "no_proxy", "NO_PROXY")
    variables = {name: value for name, value in os.environ.items() if name.startswith(kept)}
    variables["PATH"] = ":".join(f"{path}/bin" for path in programs.values())

    def command(script):
        assigned = [f"{name}={value}" for name, value in variables.items()]
        return [ROOT / "tests/bare-root", *paths, *assigned, "bash", "-ec", script]

    def run(script, status=0, input=""):
        done = subprocess.run(command(script), input=input, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, (
            done.stdout + done.stderr
        )
        return done

    run.home, run.command = home, command
    return run


@pytest.fixture
def scratch(tmp_path):
    """For what takes gigabytes, which pytest would keep."""
    yield tmp_path
    subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="session")
def model():
    """A folder with a real model of 90 MB."""
    from huggingface_hub import snapshot_download

    name = "sentence-transformers/all-MiniLM-L6-v2"
    folder = Path.home() / ".cache/wheelmoor-tests" / name.partition("/")[2]
    wanted = ["config.json", "model.safetensors", "tokenizer*.json"]
    return snapshot_download(name, local_dir=folder, allow_patterns=wanted)


def hold_versions(monkeypatch):
    for variable in ("UV_CONSTRAINT", "UV_BUILD_CONSTRAINT"):
        monkeypatch.setenv(variable, str(ROOT / "tests/versions/projects.txt"))
    for variable in ("PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"):
        monkeypatch.setenv(variable, str(ROOT / "tests/versions/tools.txt"))


@pytest.fixture(autouse=True)
def held_versions(request, monkeypatch):
    """What a test installs from PyPI is the same on any day. Slow tests take today's releases."""
    if not request.node.get_closest_marker("full"):
        hold_versions(monkeypatch)


@pytest.fixture(autouse=True)
def room(request):
    """Where the disk is short, what a slow test has added to the store goes again, if unused."""
    store = Path("/nix/store")
    if not (request.node.get_closest_marker("full") and store.is_dir()):
        yield
        return
    before = set(store.iterdir())
    yield
    if shutil.disk_usage(store).free < 40 << 30:
        nix_store = ROOT / "tests/bootstrap/nix-store"
        # Nix stops deleting at the first path that is in use, so it gets only unused ones.
        unused = subprocess.check_output([nix_store, "--gc", "--print-dead"], text=True).split()
        subprocess.run([nix_store, "--delete", *(set(map(Path, unused)) - before)])
