"""What deploy.md and keep-the-pin-current.md in docs/tasks tell a team to do."""

import json
import os
import re
import shlex
import subprocess
import uuid

import pytest
import yaml
from conftest import ROOT
from uv import find_uv_bin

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


def settings_of(language):
    page = (ROOT / "docs/tasks/keep-the-pin-current.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


@pytest.fixture
def team(new_project, tmp_path, monkeypatch):
    """A pinned project whose requirements have just changed, with `nix` on PATH."""
    project = new_project({"requirements.txt": "mdurl==0.1.1"})
    project.init()
    project.write({".pre-commit-config.yaml": settings_of("yaml")[0]})
    project.git("commit", "-qam", "Start")
    project.write({"requirements.txt": "mdurl==0.1.2"})
    (nix := tmp_path / "bin/nix").parent.mkdir()
    nix.write_text(f'#!/bin/sh\nexec {shlex.quote(str(ROOT))}/tests/bootstrap/nix "$@"\n')
    nix.chmod(0o755)
    monkeypatch.setenv("PATH", str(nix.parent), prepend=os.pathsep)
    return project


def test_the_hook_pins_before_a_commit(team):
    subprocess.run(
        [find_uv_bin(), "tool", "run", "pre-commit", "install"], cwd=team.folder, check=True
    )
    with pytest.raises(subprocess.CalledProcessError):
        team.git("commit", "-qm", "Update")
    team.git("commit", "-qam", "Update")
    assert "mdurl-0.1.2" in team.git("show", "HEAD:wheels.json")


def test_renovates_command_is_allowed_and_changes_only_the_listed_files(team):
    repository, bot = map(json.loads, settings_of("json"))
    [command] = repository["postUpgradeTasks"]["commands"]
    assert any(re.search(pattern, command) for pattern in bot["allowedCommands"])
    subprocess.run(shlex.split(command), cwd=team.folder, check=True)
    assert team.git("diff", "--name-only").split() == repository["postUpgradeTasks"]["fileFilters"]


def test_the_steps_of_dependabots_workflow_push_the_pin_once(team, tmp_path):
    team.git("commit", "-qm", "Bump mdurl")
    team.git("init", "--quiet", "--bare", tmp_path / "origin")
    team.git("push", "--quiet", "--set-upstream", tmp_path / "origin", "HEAD")
    steps = yaml.safe_load(settings_of("yaml")[1])["jobs"]["pin"]["steps"]
    for step in [step["run"] for step in steps if "run" in step] * 2:
        subprocess.run(["bash", "-ec", step], cwd=team.folder, check=True)
    pushed = team.git("-C", tmp_path / "origin", "log", "--all", "--format=%s").splitlines()
    assert pushed == ["Pin again [dependabot skip]", "Bump mdurl", "Start"]
