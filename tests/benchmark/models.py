"""Pinning a model beside `hf download` of the same files, from a hub on loopback."""

import argparse
import contextlib
import shutil
import sys
from collections.abc import Callable, Iterator
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from pathlib import Path

from measure import ROOT, WHEELMOOR, Command, compare, output
from pinning import ONE_TARGET

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_hub import LoopbackHub

HF = Path(sys.executable).with_name("hf")
PROJECT = """
project = {{ name = "mine", version = "1", dependencies = ["idna"] }}
tool.wheelmoor.models = {}
"""


def _serve(shards: int, shard_mb: int, parent: Connection) -> None:
    files = {f"model-{n:05}-of-{shards:05}.safetensors": n for n in range(1, shards + 1)}
    contents = {name: bytes([n]) * (shard_mb * 10**6) for name, n in files.items()}
    contents |= {"config.json": b"{}", "tokenizer.json": bytes(10**6)}
    hubs = LoopbackHub(), LoopbackHub()
    hubs[1].states_hashes = False
    for hub in hubs:
        hub.commit("org/model", contents)
        for content in contents.values():
            hub.sha256(content)
    parent.send([hub.url for hub in hubs])
    parent.recv()


@contextlib.contextmanager
def _hubs(shards: int, shard_mb: int) -> Iterator[list[str]]:
    """The addresses of a hub that states the weights' hashes, and of one that does not.

    They run in another process, since a command's peak memory includes that of its parent.
    """
    ours, theirs = Pipe()
    server = Process(target=_serve, args=(shards, shard_mb, theirs), daemon=True)
    server.start()
    try:
        yield ours.recv()
    finally:
        server.terminate()


def _run(folder: Path, hub: str, command: Command, models: list[str]) -> Callable[[], Command]:
    def prepare() -> Command:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "pyproject.toml").write_text(PROJECT.format(models))
        variables = [f"HF_ENDPOINT={hub}", f"HF_HOME={folder}/home", "HF_HUB_DISABLE_TELEMETRY=1"]
        return ["env", "-C", folder, "-u", "HF_TOKEN", *variables, *command]

    return prepare


def beside_hf(options: argparse.Namespace, scratch: Path) -> None:
    pin: Command = [WHEELMOOR, "pin", "-r", "pyproject.toml", *ONE_TARGET]
    folder, model = scratch / "project", ["org/model"]
    for shards, shard_mb in ((1, 20), (4, 500)):
        with _hubs(shards, shard_mb) as (usual, silent):
            variants = {
                "hf download": _run(folder, usual, [HF, "download", *model], []),
                "wheelmoor pin": _run(folder, usual, pin, model),
                "wheelmoor pin, if the hub states no hash": _run(folder, silent, pin, model),
                "wheelmoor pin, without the model": _run(folder, usual, pin, []),
            }
            output(variants["wheelmoor pin"]())  # uv fetches huggingface_hub once.
            compare(f"a model of {shards * shard_mb} MB", variants, options.repeats)
