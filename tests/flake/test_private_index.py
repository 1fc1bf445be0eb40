"""From `wheelmoor pin -r` to a build: a private index, and what only uv's resolution allows."""

import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_index import PURE, LoopbackIndex, company_certificate

ONE_TARGET = ("--system", "x86_64-linux", "--python", "3.13")
# As in docs/tasks/use-a-private-index.md.
LOGIN = """
    netrcImpureEnvVars = [ "CORP_PASSWORD" ];
    netrcPhase = ''echo "machine 127.0.0.1 login alice password $CORP_PASSWORD" > netrc'';
"""
AUTHORITY = 'curlOptsList = [ "--cacert" "${./ca.pem}" ];'


@pytest.fixture
def build(nix, user_flake, tmp_path):
    """Builds the folder's wheels.json. Gives the environment, or else the log."""

    def run(arguments="", status=0):
        user_flake(
            f"""{{ packages.${{system}}.default = (import nixpkgs {{
              inherit system;
              overlays = [ wheelmoor.overlays.default ];
            }}).python313.pkgs.buildPinnedEnv {{ pins = ./wheels.json; {arguments} }}; }}"""
        )
        done = nix("build", "--no-link", "--print-out-paths", "-L", cwd=tmp_path, status=status)
        return done.stderr if status else Path(done.stdout.strip())

    return run


@pytest.fixture
def pin(tmp_path, tmp_path_factory):
    def run(name, text, *options, **variables):
        (tmp_path / name).write_text(text)
        variables["UV_CACHE_DIR"] = str(tmp_path_factory.mktemp("uv-cache"))
        command = [sys.executable, "-m", "wheelmoor", "pin", "-r", name, *ONE_TARGET, *options]
        subprocess.run(command, cwd=tmp_path, env=os.environ | variables, check=True)

    return run


@pytest.fixture
def index():
    server = LoopbackIndex()
    yield server
    server.close()


def add(index, name, version, code="", requires=()):
    """Its bytes are new each time, so that no store already holds it."""
    files = {f"{name}.py": f"# {secrets.token_hex()}\n{code}"}
    index.add(name, version, PURE, requires=requires, files=files)


def python(environment, code):
    return subprocess.check_output([environment / "bin/python", "-c", code], text=True).strip()


def test_a_login_and_a_company_ca(pin, build, tmp_path, tmp_path_factory, monkeypatch):
    authority, *certificate = company_certificate(tmp_path_factory.mktemp("keys"))
    shutil.copy(authority, tmp_path)
    password = secrets.token_hex()
    index = LoopbackIndex(certificate)
    try:
        index.login = f"alice:{password}"
        index.href = lambda file: f"/store/{file.filename}"
        add(index, "corp", "1.0", "answer = 42")
        pin(
            "pyproject.toml",
            '[project]\nname = "mine"\nversion = "1"\ndependencies = ["corp"]\n'
            f'[[tool.uv.index]]\nname = "corp"\nurl = "{index.url}"\ndefault = true\n',
            SSL_CERT_FILE=str(authority),
            UV_INDEX_CORP_USERNAME="alice",
            UV_INDEX_CORP_PASSWORD=password,
        )
        assert password not in (tmp_path / "wheels.json").read_text()

        index.log.clear()
        monkeypatch.setenv("CORP_PASSWORD", password)
        log = build(f"fetchArgs = {{ {LOGIN} }};", status=1)
        assert "certificate" in log and password not in log and index.log == []
        monkeypatch.setenv("CORP_PASSWORD", "wrong")
        assert "401" in build(f"fetchArgs = {{ {LOGIN} {AUTHORITY} }};", status=1)
        monkeypatch.setenv("CORP_PASSWORD", password)
        environment = build(f"fetchArgs = {{ {LOGIN} {AUTHORITY} }};")
    finally:
        index.close()
    assert python(environment, "import corp; print(corp.answer)") == "42"
    recipes = list(Path("/nix/store").glob("*corp*.drv"))
    assert recipes and not any(password in path.read_text() for path in recipes)


def test_what_uv_has_settled_is_built(pin, build, index):
    """Overrides, an epoch, and a malformed bound in a wheel whose metadata the project replaces."""
    add(index, "strict", "1.0", "import core", ["core<2", "heavy"])
    add(index, "legacy", "1.0", "import core", ["core (>=1.0.*)"])
    add(index, "core", "2.0")
    add(index, "epoch", "1!2.0")
    pin(
        "pyproject.toml",
        '[project]\nname = "mine"\nversion = "1"\ndependencies = ["strict", "legacy", "epoch"]\n'
        '[tool.uv]\noverride-dependencies = ["core==2.0", "heavy; sys_platform == \'never\'"]\n'
        '[[tool.uv.dependency-metadata]]\nname = "legacy"\nrequires-dist = ["core"]\n',
        *("--index", index.url),
    )
    code = "import strict, legacy, epoch, importlib.metadata as m; print(m.version('epoch'))"
    assert python(build(), code) == "1!2.0"


def test_omegaconf_with_its_malformed_bound(pin, build):
    """Its wheel requires `PyYAML (>=5.1.*)`, which not every uv accepts, so the project says it."""
    pin(
        "pyproject.toml",
        '[project]\nname = "mine"\nversion = "1"\ndependencies = ["omegaconf==2.0.6"]\n'
        '[[tool.uv.dependency-metadata]]\nname = "omegaconf"\nversion = "2.0.6"\n'
        'requires-dist = ["PyYAML", "typing-extensions"]\n',
    )
    code = "from omegaconf import OmegaConf; print(OmegaConf.create('a: 3').a)"
    assert python(build(), code) == "3"


def test_a_direct_requirement_that_is_left_to_the_python_set(pin, build, index):
    add(index, "core", "1.0")
    pin("requirements.txt", "core\npackaging", "--without", "packaging", "--index", index.url)
    assert python(build(), "import core, packaging; print(packaging.__name__)") == "packaging"


def test_a_pin_of_1ed630c_builds(build, tmp_path):
    shutil.copy(ROOT / "tests/released/1ed630c/project.pin.json", tmp_path / "wheels.json")
    code = "import click, iniconfig, jinja2, yaml; print(jinja2.__version__)"
    assert python(build(), code) == "3.1.4"
