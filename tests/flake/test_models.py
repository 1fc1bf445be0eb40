"""Pinned models in a built environment. They come from a hub on loopback."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from test_working_day import HATCH

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_hub import LoopbackHub

ODD_NAME = "sub folder/it's $(odd) é].txt"
SERVICE = """
    import huggingface_hub

    def read(name, file="model.safetensors"):
        return open(huggingface_hub.hf_hub_download(name, file)).read()

    def main():
        import sys
        print(read(*sys.argv[1:]))
"""


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = LoopbackHub()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    for name in ("HF_TOKEN", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    yield server
    server.close()


def add(hub, name, **options):
    """Returns its weights. They are new each time, so that no store already holds them."""
    weights = secrets.token_hex()
    hub.commit(
        name, {"config.json": "{}", "model.safetensors": weights, ODD_NAME: "odd"}, **options
    )
    return weights


def settings(hub, *models):
    """`models` are TOML for the keys of each."""
    listed = ", ".join(f'{{ {model}, endpoint = "{hub.url}" }}' for model in models)
    return (
        f'{HATCH}[project]\nname = "service"\nversion = "1"\nscripts.serve = "service:main"\n'
        f'dependencies = ["huggingface-hub"]\n[tool.wheelmoor]\nmodels = [{listed}]\n'
    )


def test_models_in_each_output(new_project, hub, tmp_path):
    weights = {name: add(hub, f"org/{name}") for name in ("served", "tested", "unpinned")}
    models = ['name = "org/served"', 'name = "org/tested", tests-only = true']
    test = f"""
        import service
        def test_both():
            assert service.read("org/served") == "{weights["served"]}"
            assert service.read("org/tested") == "{weights["tested"]}"
    """
    files = {"service.py": SERVICE, "tests/test_service.py": test}
    project = new_project(files | {"pyproject.toml": settings(hub, *models)})
    project.init()
    newer = add(hub, "org/served")
    project.nix("build")
    project.nix("flake", "check")
    assert "1 passed" in project.nix("log", ".#checks.x86_64-linux.default").stdout
    for output in (".", ".#image"):
        project.nix("build", "--no-link", output)
        closure = project.nix("path-info", "--recursive", output).stdout.split()
        assert [path[44:] for path in closure if "-model-" in path] == ["model-org-served"]

    hub.log.clear()
    assert project.nix("run", ".", "--", "org/served").stdout.strip() == weights["served"]
    command = [ROOT / "tests/private-store", tmp_path, project.folder / "result/bin/serve"]
    assert subprocess.check_output([*command, "org/served", ODD_NAME]) == b"odd\n"
    assert not hub.log and not (tmp_path / "hub-home").exists()

    assert (
        subprocess.check_output([*command, "org/unpinned"], text=True)[:-1] == weights["unpinned"]
    )
    assert (tmp_path / "hub-home/hub/models--org--unpinned").is_dir()
    assert not list((tmp_path / "written").iterdir())
    assert project.nix("develop", "-c", "serve", "org/served").stdout.strip() == newer

    project.write({"pyproject.toml": settings(hub, *models, 'name = "org/unpinned"')})
    assert "the model org/unpinned is not pinned" in project.fails("build")


def test_a_gated_model(new_project, hub, monkeypatch):
    token = f"hf_{secrets.token_hex()}"
    weights = add(hub, "org/gated", token=token)
    files = {"service.py": SERVICE, "pyproject.toml": settings(hub, 'name = "org/gated"')}
    project = new_project(files)
    monkeypatch.setenv("HF_TOKEN", token)
    log = project.init()
    monkeypatch.delenv("HF_TOKEN")
    assert "org/gated is gated or private. Set HF_TOKEN" in project.fails("build")
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    assert "401" in project.fails("build")
    monkeypatch.setenv("HF_TOKEN", token)
    log += project.nix("build", "--no-link", "-L").stderr
    assert project.python("import service; print(service.read('org/gated'))") == weights

    recipes = project.nix("derivation", "show", "--recursive", ".").stdout
    own = [path.read_text() for path in project.folder.iterdir() if path.is_file()]
    assert "HF_TOKEN" in recipes and not any(token in text for text in [log, recipes, *own])
    assert {login for _, path, login in hub.log if path.startswith("/blobs/")} == {None}


def test_other_bytes_are_refused_and_a_mirror_serves(new_project, hub):
    weights = add(hub, "org/served")
    files = {"service.py": SERVICE, "pyproject.toml": settings(hub, 'name = "org/served"')}
    project = new_project(files)
    project.init()
    hub.replaced["model.safetensors"] = b"tampered"
    assert "hash mismatch" in project.fails("build")

    mirror = LoopbackHub()
    mirror.models = hub.models
    swapped = f'builtins.replaceStrings [ "{hub.url}" ] [ "{mirror.url}" ] url'
    project.give(f"fetchArgs = {{ url, ... }}: {{ url = {swapped}; }};")
    try:
        assert project.python("import service; print(service.read('org/served'))") == weights
    finally:
        mirror.close()

    pin = json.loads((project.folder / "wheels.json").read_text())
    del pin["models"]["org/served"]["commit"]
    project.write({"wheels.json": json.dumps(pin)})
    assert "lacks the `commit` of the model org/served" in project.fails("build")


@pytest.mark.full
@pytest.mark.parametrize("release", ["0.16.4", "0.23.5", "0.36.0", "1.0.1"])
def test_older_releases_of_huggingface_hub(release, tmp_path):
    """Runs the unit tests of the module that an environment gets, with that release."""
    uv = [Path(sys.executable).with_name("uv"), "venv", "--python", sys.executable, tmp_path]
    subprocess.run(uv, check=True)
    python = tmp_path / "bin/python"
    install = [uv[0], "pip", "install", "--python", python, f"huggingface-hub=={release}"]
    subprocess.run(install, check=True)
    tests = [sys.executable, "-m", "pytest", ROOT / "tests/unit/builder/test_models_runtime.py"]
    subprocess.run(tests, env=os.environ | {"PYTHON_WITH_HUB": str(python)}, check=True)
