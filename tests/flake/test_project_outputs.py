"""lib.projectOutputs, which the flake from `init` calls."""

import json

import pytest

PYPROJECT = """
[project]
name = "shop"
version = "1"
dependencies = ["tool"]
optional-dependencies.fast = ["faster"]

[dependency-groups]
dev = ["linter"]

[tool.uv]
package = false
find-links = ["."]
"""
SHOW = "import sys\ndef main(): print(sys.argv[1:])"


@pytest.fixture
def project(new_project):
    project = new_project({"pyproject.toml": PYPROJECT})
    project.wheel("tool", {"tool.py": SHOW}, commands={"serve": "tool:main"})
    for name in ("faster", "linter"):
        project.wheel(name, {f"{name}.py": ""})
    project.init("--extra", "fast")
    return project


def names(project, output):
    listed = project.nix("eval", "--json", f".#{output}", "--apply", "builtins.attrNames")
    return json.loads(listed.stdout)


def test_production_has_the_chosen_extras_and_no_groups(project):
    assert names(project, "default.wheels") == ["faster", "tool"]
    project.give_outputs("perSystem = { project, ... }: { packages.whole = project; };")
    assert names(project, "whole.wheels") == ["faster", "linter", "tool"]

    flake = project.folder / "flake.nix"
    flake.write_text(flake.read_text().replace('production.extras = [ "fast" ];', ""))
    assert names(project, "default.wheels") == ["tool"]
    project.give('extras = [ "fast" ];')
    assert names(project, "default.wheels") == ["faster", "tool"]


def test_the_command_gets_its_words_as_they_are(project):
    project.give("""command = [ "serve" "it's $HOME" ];""")
    assert project.nix("run", ".", "--", "a b").stdout == """["it's $HOME", 'a b']\n"""


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('command = "ls";', "names ls, which is no command of the project"),
        ('command = "serve --fast";', "Give its words as a list"),
        ("command = [ ];", "`command` must be a name"),
        ('comand = "serve";', "Did you mean command?"),
    ],
)
def test_a_bad_command(project, setting, said):
    project.give(setting)
    assert said in project.fails("run")


def test_tools_for_the_shell_stay_out_of_production(project):
    before = project.nix("eval", "--raw", ".#default.drvPath").stdout
    project.give('shellPackages = [ (pkgs.writeShellScriptBin "greet" "echo hello") ];')
    assert project.nix("develop", "-c", "greet").stdout == "hello\n"
    assert project.nix("eval", "--raw", ".#default.drvPath").stdout == before


def test_outputs_of_ones_own(project):
    project.give_outputs("""
        overlays = [ (final: _: { greet = final.writeShellScriptBin "greet" "echo hello"; }) ];
        perSystem = { pkgs, project, production }: {
          apps.worker = (production.override { command = "serve"; }).app;
          checks.default = pkgs.greet;
          formatter = pkgs.greet;
        };""")
    assert names(project, "apps.x86_64-linux") == ["default", "pin", "worker"]
    assert project.nix("run", ".#worker").stdout == "[]\n"
    for output in ("checks.x86_64-linux.default", "formatter.x86_64-linux"):
        assert project.nix("eval", "--raw", f".#{output}.name").stdout == "greet"


def test_the_flake_follows_the_pins_python_and_systems(project):
    def python():
        return project.nix("eval", "--raw", ".#default.executable").stdout

    systems = ("--system", "x86_64-linux", "--system", "aarch64-darwin")
    project.nix("run", ".#pin", "--", "--python", "3.12", *systems, "--prune")
    assert python() == "python3.12"
    assert names(project, "packages.aarch64-darwin") == ["default"]
    assert names(project, "packages.x86_64-linux") == ["default", "image"]

    project.nix("run", ".#pin", "--", "--python", "3.12", "--python", "3.13")
    assert 'give projectOutputs `python = "3.13";`' in project.fails("build")
    project.give_outputs('python = "3.13";')
    assert python() == "python3.13"
