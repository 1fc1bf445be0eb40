import json
import re
import shutil
import subprocess

import pytest

CONFIG = "config = { inherit (wheelmoor.lib) allowUnfreePredicate; };"
WITH_OVERLAY = (
    f"import nixpkgs {{ inherit system; overlays = [ wheelmoor.overlays.default ]; {CONFIG} }}"
)

INTERPRETERS = {
    "overlay": f"({WITH_OVERLAY}).python313",
    "extension": f"""(import nixpkgs {{ inherit system; {CONFIG} }}).python313.override {{
        packageOverrides = wheelmoor.lib.pythonExtension; }}""",
    "legacyPackages": "wheelmoor.legacyPackages.${system}.python313Packages.python",
}

COMPUTE = "import torch, tensordict, torchvision; print(torch.arange(4).sum().numpy())"


@pytest.mark.parametrize("python", INTERPRETERS.values(), ids=INTERPRETERS)
def test_torch_works_in_the_sandbox(nix, user_flake, root, python):
    folder = user_flake(
        f"""{{ packages.${{system}}.default =
          let env = ({python}).withPackages (ps: [ ps.pytorch-bin ]);
          in nixpkgs.legacyPackages.${{system}}.runCommand "first-use" {{ }} ''
            env -i ${{env}}/bin/python ${{./work}}/torch_first_use.py 2.16.0 cudnn nvrtc >$out
          ''; }}"""
    )
    (folder / "work").mkdir()
    for name in ("mapped.py", "torch_first_use.py"):
        shutil.copy(root / "tests/workloads" / name, folder / "work")
    nix("build", cwd=folder)
    assert (folder / "result").read_text().startswith("torch 2.16.0")


def test_unfree_wheels_are_refused_with_the_remedy(nix, user_flake):
    folder = user_flake(
        """{ env = (import nixpkgs { inherit system; overlays = [ wheelmoor.overlays.default ]; })
               .python313.withPackages (ps: [ ps.pytorch-bin ]); }"""
    )
    error = nix("eval", ".#env.drvPath", cwd=folder, status=1).stderr
    assert "allowUnfreePredicate = wheelmoor.lib.allowUnfreePredicate;" in error


def test_both_paddles_are_refused_with_the_reason(nix, user_flake):
    folder = user_flake(
        f"""{{ env = ({WITH_OVERLAY}).python312.withPackages
                 (ps: [ ps.paddlepaddle ps.paddlepaddle-gpu ]); }}"""
    )
    assert (
        "both are the `paddle` module" in nix("eval", ".#env.drvPath", cwd=folder, status=1).stderr
    )


def test_own_pins_saved_on_windows(nix, user_flake, root):
    folder = user_flake(
        "{ torch = wheelmoor.packages.${system}.pytorch-bin.override { pins = ./pins.json; }; }"
    )
    text = (root / "tests/nix/user-pins/torch-2.14.1.json").read_text()
    (folder / "pins.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert "torch-2.14.1" in nix("eval", ".#torch.drvPath", cwd=folder).stdout


def test_evaluation_reads_only_that_releases_pins(nix, root, tmp_path):
    for name in ("hooks", "pkgs", "python"):
        shutil.copytree(root / name, tmp_path / name)
    for name in ("LICENSE", "flake.lock", "flake.nix", "pyproject.toml"):
        shutil.copy(root / name, tmp_path)
    others = [path for path in tmp_path.glob("pkgs/*/pins/*.json") if path.name != "2.16.0.json"]
    assert others
    for path in others:
        path.write_text("not JSON")
    assert "torch-2.16.0" in nix("eval", ".#pytorch-bin.drvPath", cwd=tmp_path).stdout


def init(nix, url, folder, template):
    assert "wheelmoor.url" in nix("flake", "init", "-t", f"{url}#{template}", cwd=folder).stderr
    flake = folder / "flake.nix"
    flake.write_text(flake.read_text().replace("flake:wheelmoor", url))


def test_project_template(nix, url, tmp_path):
    init(nix, url, tmp_path, "project")
    assert nix("develop", "-c", "python", "-c", COMPUTE, cwd=tmp_path).stdout == "6\n"


def test_nixos_template(nix, url, tmp_path):
    init(nix, url, tmp_path, "nixos")
    packages = ".#nixosConfigurations.workstation.config.environment.systemPackages"
    evaluated = nix("eval", "--json", packages, "--apply", "map (p: p.drvPath)", cwd=tmp_path)
    (derivation,) = json.loads(evaluated.stdout)
    env = nix("build", "--no-link", "--print-out-paths", f"{derivation}^out").stdout.strip()
    assert nix("shell", env, "-c", "python", "-c", COMPUTE).stdout == "6\n"


def test_develop_and_run(nix):
    assert nix("develop", "-c", "python", "-c", COMPUTE).stdout == "6\n"
    assert nix("run", ".#python", "--", "-c", COMPUTE).stdout == "6\n"


def test_with_no_card_gpu_check_fails_and_the_doctor_says_why(nix, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("WHEELMOOR_DRIVER", "off")
    assert "doctor" in nix("run", ".#gpu-check", status=1).stderr
    report = json.loads(nix("run", ".#doctor", "--", "--json", status=1).stdout)
    assert any(f["topic"] == "setting" and f["remedy"] for f in report["findings"])


def test_pin_app_checks_a_file(nix):
    result = nix("run", ".#pin", "--", "--check", "pkgs/tensordict/pins/0.15.7.json")
    assert "tensordict" in result.stdout


@pytest.mark.parametrize("command", ["flake show", "flake check --no-build"])
def test_on_a_fresh_store_with_few_imports_of_nixpkgs(nix, scratch, monkeypatch, command):
    monkeypatch.setenv("NIX_COUNT_CALLS", "1")
    monkeypatch.setenv("NIX_SHOW_STATS", "1")
    monkeypatch.setenv("NIX_SHOW_STATS_PATH", str(scratch / "stats.json"))
    nix(*command.split(), "--store", scratch / "store", "--no-eval-cache")
    called = json.loads((scratch / "stats.json").read_text())["functions"]
    (imports,) = (
        function["count"]
        for function in called
        if re.search(r"-source/default\.nix$", function.get("file", "")) and function["line"] == 2
    )
    assert imports <= 4  # One for each system, and the stand-in for Arm imports that for x86_64.


@pytest.mark.parametrize("template", ["nixos", "project", "uv"])
def test_git_passes_over_a_templates_result(nix, url, tmp_path, template):
    init(nix, url, tmp_path, template)
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    assert subprocess.run(["git", "check-ignore", "result"], cwd=tmp_path).returncode == 0
