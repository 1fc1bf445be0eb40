"""The real huggingface_hub, with the module that gives it an environment's pinned models."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from wheelmoor.builder.environment import models

sys.path.append(str(Path(__file__).parents[1] / "tools/pins"))
from loopback_hub import LoopbackHub

COMMIT = "1" * 40
FILES = {"config.json": "{}", "model.safetensors": "pinned", "onnx/model.onnx": "also pinned"}


@pytest.fixture
def hub():
    server = LoopbackHub()
    yield server
    server.close()


@pytest.fixture
def run(hub, tmp_path):
    """Runs code in which `hub` is huggingface_hub, and `folder` has the model org/Pinned."""
    folder = tmp_path / "snapshots" / COMMIT
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o444)
    model = {"folder": str(folder), "commit": COMMIT, "revision": "v1"}
    pinned = {"org/Pinned": model | {"info": {"pipeline_tag": "fill-mask"}}}

    # Python looks in its working folder first. As in an environment, the package there is a link.
    python = os.environ.get("PYTHON_WITH_HUB", sys.executable)
    find = "import huggingface_hub; print(*huggingface_hub.__path__, end='')"
    installed = subprocess.check_output([python, "-c", find], text=True)
    (tmp_path / "huggingface_hub").symlink_to(installed)
    models.connect(tmp_path, tmp_path, python, pinned)
    assert "wheelmoor" not in Path(installed, "hf_api.py").read_text()

    def run(code, **variables):
        variables |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "home")}
        variables["HF_HUB_DISABLE_TELEMETRY"] = "1"
        start = f"import os, huggingface_hub as hub\nfolder = {str(folder)!r}\n"
        command = [python, "-c", start + textwrap.dedent(code)]
        subprocess.run(command, cwd=tmp_path, env=variables, check=True)

    return run


@pytest.mark.parametrize("offline", ["0", "1"])
def test_a_pinned_model_needs_no_request_and_no_cache(run, hub, tmp_path, offline):
    code = f"""
        weights = f"{{folder}}/model.safetensors"
        for revision in (None, "main", "v1", "{COMMIT}"):
            file = hub.hf_hub_download("org/Pinned", "model.safetensors", revision=revision)
            assert file == weights
        assert hub.hf_hub_download(
            repo_id="org/pinned", filename="model.onnx", subfolder="onnx", cache_dir="own",
            force_download=True,
        ) == f"{{folder}}/onnx/model.onnx"
        assert hub.snapshot_download("org/Pinned", allow_patterns="*.json") == folder
        assert hub.try_to_load_from_cache("org/Pinned", "model.safetensors", "own") == weights
        assert hub.try_to_load_from_cache("org/Pinned", "absent") is None

        info = hub.model_info("org/Pinned")
        assert (info.sha, info.pipeline_tag) == ("{COMMIT}", "fill-mask")
        assert [file.rfilename for file in info.siblings] == {list(FILES)}
        assert hub.list_repo_files("org/Pinned") == {list(FILES)}
        api = hub.HfApi()
        assert api.repo_info("org/Pinned").sha == "{COMMIT}"
        if hasattr(api, "list_repo_tree"):
            assert api.hf_hub_download("org/Pinned", "model.safetensors") == weights
            assert api.repo_exists("org/Pinned") and not api.file_exists("org/Pinned", "onnx")
            tree = api.list_repo_tree("org/Pinned")
            assert [entry.path for entry in tree] == ["config.json", "model.safetensors", "onnx"]
            assert [entry.size for entry in api.list_repo_tree("org/Pinned", "onnx")] == [11]
        if hasattr(api, "resolve_revision"):
            revision = hub.resolve_revision("org/Pinned")
            assert (revision.initial, revision.resolved) == (None, "{COMMIT}")
            assert hub.snapshot_download("org/Pinned", revision=revision) == folder

        from huggingface_hub.utils import EntryNotFoundError
        for absent in ("vocab.txt", "../../_wheelmoor_models.py", hub.__file__):
            try:
                hub.hf_hub_download("org/Pinned", absent)
            except EntryNotFoundError as error:
                assert f"is pinned without {{absent}}" in str(error)
            else:
                raise AssertionError(absent)
    """
    run(code, HF_HUB_OFFLINE=offline)
    assert not hub.log and not (tmp_path / "home").exists() and not (tmp_path / "own").exists()


def test_a_local_folder_gets_writable_copies(run, hub, tmp_path):
    run("""
        assert hub.snapshot_download("org/Pinned", local_dir="a", ignore_patterns="*.json") == (
            os.path.abspath("a")
        )
        open("a/model.safetensors", "w").write("edited")
        file = hub.hf_hub_download("org/Pinned", "model.safetensors", local_dir="a")
        assert file == os.path.abspath("a/model.safetensors")
    """)
    copies = [path for path in (tmp_path / "a").rglob("*") if path.is_file()]
    assert sorted(path.read_text() for path in copies) == ["also pinned", "pinned"]
    assert all(path.lstat().st_mode & 0o200 and not path.is_symlink() for path in copies)
    assert not hub.log


def test_all_else_goes_to_the_hub_and_the_users_cache(run, hub, tmp_path):
    hub.commit("org/other", {"config.json": "other"})
    hub.commit("org/Pinned", {"config.json": "second"}, ref="v2")
    hub.commit("datasets/org/Pinned", {"config.json": "data"})
    run("""
        for text, file in (
            ("other", hub.snapshot_download("org/other") + "/config.json"),
            ("second", hub.hf_hub_download("org/Pinned", "config.json", revision="v2")),
            ("data", hub.hf_hub_download("org/Pinned", "config.json", repo_type="dataset")),
        ):
            assert open(file).read() == text and file.startswith(os.environ["HF_HOME"])
    """)
