"""What docs/tasks/deploy.md tells a team to do."""

import subprocess
import uuid

import pytest

pytestmark = pytest.mark.full


@pytest.mark.parametrize(
    "package",
    [
        "pytorch-bin",
        "tensordict",
        "torchvision-wheel",
        "torchaudio-wheel",
        "paddlepaddle",
        "paddlepaddle-gpu",
    ],
)
def test_rebuilding_gives_the_same_bytes(nix, package):
    every = "p: toString (map (d: d.drvPath + ''^out'') ([ p ] ++ builtins.attrValues p.wheels))"
    outputs = nix("eval", "--raw", f".#{package}", "--apply", every).stdout.split()
    nix("build", "--no-link", *outputs)
    log = nix("build", "--no-link", "--rebuild", *outputs).stderr
    assert log.count("checking outputs of") == len(outputs)


def test_closure_runs_from_a_binary_cache_in_an_empty_store(nix, scratch):
    key = scratch / "key"
    key.write_text(nix("key", "generate-secret", "--key-name", "team-1").stdout)
    public = nix("key", "convert-secret-to-public", input=key.read_text()).stdout
    env = nix(
        *("eval", "--raw", ".#python313Packages.python"),
        *("--apply", "python: (python.withPackages (ps: [ ps.pytorch-bin ])).drvPath"),
    ).stdout
    env = nix("build", "--no-link", "--print-out-paths", f"{env}^out").stdout.strip()

    nix("copy", "--to", f"file://{scratch}/cache?compression=zstd&secret-key={key}", env)
    elsewhere = ("--store", scratch / "store", "--trusted-public-keys", public)
    nix("copy", *elsewhere, "--from", f"file://{scratch}/cache", env)

    code = "import os, torch; print(torch.backends.cudnn.version(), len(os.listdir('/nix/store')))"
    # `nix shell --store` would lay the new store over this machine's. A bind mount hides ours.
    script = 'mount --bind "$0/store/nix/store" /nix/store && exec "$1/bin/python" -c "$2"'
    alone = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, scratch, env, code]
    cudnn, paths = subprocess.check_output(alone, text=True).split()
    assert int(cudnn) > 90000
    assert int(paths) <= len(nix("path-info", "-r", env).stdout.split()) + 1  # And .links.


def test_build_goes_to_a_remote_builder(nix, scratch):
    nix("build", "--no-link", ".#paddlepaddle.src")
    fresh = f'p: (p.overrideAttrs {{ unique = "{uuid.uuid4()}"; }}).drvPath'
    derivation = nix("eval", "--raw", ".#paddlepaddle", "--apply", fresh).stdout
    builder = scratch / "builder"
    output = nix(
        *("build", "--no-link", "--print-out-paths", f"{derivation}^out"),
        *("--max-jobs", "0", "--builders", f"{builder} x86_64-linux"),
    ).stdout.strip()
    try:
        assert (builder / output.lstrip("/") / "bin/paddle").exists()
        assert "3.3.1" in nix("shell", output, "-c", "paddle", "version").stdout
    finally:
        nix("store", "delete", output)
