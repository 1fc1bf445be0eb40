"""Pins models from a hub on loopback, with the real huggingface_hub."""

import hashlib
import json
import re
import secrets
import subprocess
import sys
from pathlib import Path

import pytest
from loopback_hub import LoopbackHub
from made_up import MINE, git, staleness, write
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins import session
from wheelmoor.tools.pins.models import selection
from wheelmoor.tools.pins.uv.run import Uv

pytestmark = pytest.mark.usefixtures("repository")
FIRST = ("-r", "pyproject.toml", "--system", "x86_64-linux", "--python", "3.13")
FILES = {"config.json": "{}", "model.safetensors": "weights", "pytorch_model.bin": "the same"}


@pytest.fixture
def hub(pin, monkeypatch, tmp_path):
    """The index on loopback has no huggingface_hub, so the tests' own is used."""

    def run_python(uv, _, *arguments, stdin):
        command = [sys.executable, "-I", *arguments]
        return subprocess.check_output(command, input=stdin, env=uv.environment).decode()

    server = LoopbackHub()
    server.first = server.commit("org/small", FILES)
    monkeypatch.setattr(Uv, "run_python", run_python)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub-home"))
    for name in ("HF_TOKEN", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    yield server
    server.close()


def listing(*models):
    listed = "".join(f"{model},\n" for model in models)
    table = f"[tool.wheelmoor]\nmodels = [\n{listed}]\n"
    write({"pyproject.toml": f"{MINE}dependencies = ['lib']\n{table}"})


def pinned(name="org/small"):
    return json.loads(Path("wheels.json").read_text())["models"][name]


def test_a_pin_has_the_commit_and_the_hashes(pin, hub):
    listing("'org/small'")
    assert "org/small: 2 files, 1 kB, with model.safetensors; licence: mit" in pin(*FIRST)
    assert pinned()["commit"] == hub.first
    assert {name: file["sha256"] for name, file in pinned()["files"].items()} == {
        name: hashlib.sha256(FILES[name].encode()).hexdigest()
        for name in ("config.json", "model.safetensors")
    }
    assert hub.downloads() == ["config.json"], "the hub has stated the other hash"
    assert not Path("hub-home").exists() and not staleness()
    assert hub.url not in Path("wheels.json").read_text(), "only a variable names it"

    hub.log.clear()
    assert "unchanged" in pin() and "ok" in pin("--check")
    assert not hub.log


def test_a_project_with_no_models_runs_no_huggingface_hub(pin, monkeypatch):
    monkeypatch.delattr(Uv, "run_python")
    listing()
    pin(*FIRST)
    assert "models" not in json.loads(Path("wheels.json").read_text())


def test_a_model_keeps_its_commit_until_it_is_upgraded(pin, hub):
    other = hub.commit("org/other", FILES)
    listing("'org/small'", "'org/other'")
    pin(*FIRST)
    second = hub.commit("org/small", FILES | {"vocab.txt": "new"})
    newer_other = hub.commit("org/other", FILES)
    listing("{ name = 'org/small', files = ['*.bin', '*.json'] }", "'org/other'")
    pin()
    assert pinned()["commit"] == hub.first
    assert list(pinned()["files"]) == ["config.json", "pytorch_model.bin"]

    said = pin("--upgrade-model", "org/small")
    assert f"the model org/small {hub.first[:12]} -> {second[:12]}" in said
    assert pinned("org/other")["commit"] == other
    assert "OUT OF DATE" in pin("--check", "--upgrade", status=1)
    pin("--upgrade")
    assert pinned("org/other")["commit"] == newer_other

    listing(f"{{ name = 'org/small', revision = '{hub.first}' }}")
    assert "dropped: the model org/other" in pin()
    assert pinned()["commit"] == hub.first
    assert "It lists org/small" in pin("--upgrade-model", "org/typo", status=2)
    assert "--upgrade-model org/small" in pin("-P", "org/small", status=2)


def test_an_edit_of_the_list_makes_the_pin_stale(pin, hub):
    listing("'org/small'")
    pin(*FIRST)
    for models, fault in (
        ([], "org/small is no longer listed"),
        (["'org/small'", "'org/new'"], "org/new is not pinned"),
        (["{ name = 'org/small', revision = 'v2' }"], "org/small have changed"),
        (["{ name = 'org/small', files = ['*'] }"], "org/small have changed"),
        (["{ name = 'org/small', tests-only = true }"], "org/small have changed"),
    ):
        listing(*models)
        assert fault in staleness()
    assert "org/small have changed" in pin("--check", status=1)
    listing("{ name = 'org/small', revision = 'main', tests-only = false }")
    assert not staleness()


def test_the_list_beside_a_requirements_file(pin, hub):
    write({"requirements.txt": "lib"})
    pin("-r", "requirements.txt", *FIRST[2:])
    write({"pyproject.toml": "[tool.wheelmoor]\nmodels = ['org/small']"})
    assert "org/small is not pinned" in staleness()
    pin()
    assert pinned()["commit"] == hub.first and not staleness()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("'org/smal'", "the hub has no model org/smal. Check the spelling"),
        ("'org/a--b'", "the hub has no model org/a--b"),
        ("{ name = 'org/small', revision = 'v9' }", "has no revision v9"),
        ("{ name = 'org/small', files = ['*.onnx'] }", "matches '*.onnx'. Correct its `files`"),
        ("{ name = 'org/small', files = [] }", "`files` of the model org/small is empty"),
        ("{ name = 'org/small', files = '*' }", "is not a list"),
        ("{ name = 'org/small', tests_only = true }", "unknown key `tests_only`"),
        ("{ revision = 'main' }", "lacks 'name'"),
        ("'org/small', 'Org/Small'", "listed twice"),
        ("'../../etc'", "is not the name of a model"),
        ("'https://me:secret@example.invalid/org/small'", "Write only its name"),
        ("{ name = 'org/small', endpoint = 'https://me:secret@example.invalid' }", "no login"),
    ],
)
def test_a_mistake_is_named_and_the_pin_stays(pin, hub, model, message):
    listing()
    pin(*FIRST)
    before = Path("wheels.json").read_bytes()
    listing(model)
    said = pin(status=1)
    assert message in said and "secret" not in said
    assert Path("wheels.json").read_bytes() == before


def test_a_gated_model(pin, hub, monkeypatch):
    token = f"hf_{secrets.token_hex()}"
    hub.commit("org/gated", FILES, token=token)
    listing("'org/gated'")
    assert "org/gated is gated" in pin(*FIRST, status=1)

    monkeypatch.setenv("HF_TOKEN", token)
    hub.states_hashes = False
    said = pin(*FIRST)
    assert "Nix needs HF_TOKEN" in said and pinned("org/gated")["needs_token"]
    files = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    assert not any(token.encode() in content for content in [*files, said.encode()])
    assert {login for _, path, login in hub.log if path.startswith("/blobs/")} == {None}


def test_an_endpoint_is_recorded_and_gets_no_token_unasked(pin, hub, monkeypatch):
    own = LoopbackHub()
    own.commit("org/gated", FILES, token="hf_mine")
    monkeypatch.setenv("HF_TOKEN", "hf_mine")
    listing(f"{{ name = 'org/gated', endpoint = '{own.url}/' }}")
    try:
        assert f"set HF_ENDPOINT to {own.url}" in pin(*FIRST, status=1)
        assert {login for _, _, login in own.log} == {None}
        monkeypatch.setenv("HF_ENDPOINT", own.url)
        pin(*FIRST)
    finally:
        own.close()
    record = pinned("org/gated")
    address = f"{own.url}/org/gated/resolve/{record['commit']}/config.json"
    assert record["files"]["config.json"]["url"] == address


def test_hashing_shows_progress(pin, hub, monkeypatch):
    monkeypatch.setattr(session, "HEARTBEAT", 0.01)
    hub.states_hashes = False
    content = secrets.token_bytes(3_000_000)
    hub.commit("org/large", {"model.safetensors": content})
    listing("'org/large'")
    assert re.search(r"hashing org/large, \d+ [kM]B of 3 MB", pin(*FIRST))
    sha256 = pinned("org/large")["files"]["model.safetensors"]["sha256"]
    assert sha256 == hashlib.sha256(content).hexdigest()


def test_a_hub_that_misbehaves(pin, hub):
    hub.commit("org/escapes", {"sub/../../../file.bin": "x"})
    listing("{ name = 'org/escapes', files = ['*'] }")
    assert "not within its folder" in pin(*FIRST, status=1)

    listing("'org/small'")
    hub.replaced["config.json"] = b"<html>Log in to the guest network</html>"
    assert "with 2 bytes, but sent 40" in pin(*FIRST, status=1)

    hub.replaced.clear()
    pin(*FIRST)
    hub.replaced["config.json"] = b"[]"
    assert "config.json of org/small has other bytes" in pin("--upgrade", status=1)

    hub.close()
    assert "cannot read the model org/small" in pin("--upgrade", status=1)


def test_checking_the_file_asks_the_hub(pin, hub):
    listing("'org/small'")
    pin(*FIRST)
    assert "ok" in pin("--check", "wheels.json")
    hub.models["org/small"].commits[hub.first]["model.safetensors"] = b"WEIGHTS"
    del hub.models["org/small"].commits[hub.first]["config.json"]
    said = pin("--check", "wheels.json", status=1)
    assert "changed: model.safetensors of org/small" in said
    assert "vanished: config.json of org/small" in said


def test_a_conflict_between_two_upgrades_is_repaired(pin, hub):
    listing("'org/small'")
    pin(*FIRST)
    git("add", ".")
    git("commit", "-m", "base")
    for branch, start in (("theirs", "HEAD"), ("ours", "HEAD~")):
        git("checkout", "-b", branch, start)
        commit = hub.commit("org/small", FILES | {f"{branch}.txt": branch})
        pin("--upgrade")
        git("commit", "-am", branch)
    ours = pinned()
    assert git("merge", "theirs", check=False).returncode
    pin()
    assert pinned() == ours and ours["commit"] == commit


@pytest.mark.parametrize(
    ("taken", "left"),
    [
        (
            "config.json model.safetensors tokenizer.json README.md LICENSE modeling_own.py",
            ".gitattributes pytorch_model.bin tf_model.h5 flax_model.msgpack rust_model.ot"
            " onnx/model.onnx onnx/config.json openvino/openvino_model.bin openvino/model.xml"
            " coreml/a.mlpackage/Data/weight.bin logo.png training_args.bin",
        ),
        (
            "model.safetensors 1_Pooling/config.json 2_Dense/config.json 2_Dense/pytorch_model.bin",
            "pytorch_model.bin checkpoint-500/model.safetensors checkpoint-500/config.json",
        ),
        (
            "model-00001-of-00002.safetensors model-00002-of-00002.safetensors"
            " model.safetensors.index.json tokenizer.model",
            "pytorch_model-00001-of-00001.bin pytorch_model.bin.index.json consolidated.safetensors"
            " original/consolidated.00.pth original/params.json",
        ),
        (
            "model_index.json unet/diffusion_pytorch_model.safetensors tokenizer/vocab.json",
            "v1-5.safetensors unet/diffusion_pytorch_model.fp16.safetensors",
        ),
        ("pytorch_model.bin vocab.txt", "tf_model.h5 onnx/model.onnx"),
        ("onnx/model.onnx onnx/model.onnx_data config.json", "onnx/model_quantized.onnx"),
        ("yolo.pt config.yaml", "sample.jpg"),
        ("tokenizer.json", ""),
    ],
)
def test_the_usual_files(taken, left):
    sizes = dict.fromkeys(f"{taken} {left}".split(), 1)
    assert selection.usual("org/model", sizes) == sorted(taken.split())


def test_among_quantisations_none_is_guessed():
    with pytest.raises(WheelmoorError, match=r'q4\.gguf, q8\.gguf, raw\.dat.*files = \["'):
        selection.usual("org/model", {"q4.gguf": 1, "q8.gguf": 1, "raw.dat": 1 << 30})
