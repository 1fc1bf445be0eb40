"""`wheelmoor run`, `wheelmoor x` and pre-commit, in a root with no loader, as on NixOS."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT

SCRIPT = """\
# /// script
# dependencies = ["numpy", "idna"]
# ///
import sys, numpy
print(numpy.ones(3).sum(), sys.argv[1:], sys.stdin.read())
sys.exit(7)
"""


@pytest.fixture(scope="module")
def programs(nix, url):
    """The store paths of wheelmoor, and of what a NixOS user has on PATH."""

    def built(*what):
        return nix("build", "--no-link", "--print-out-paths", *what).stdout.strip()

    found = {
        name: built("--file", "<nixpkgs>", name) for name in ("bash", "coreutils", "gitMinimal")
    }
    return found | {name: built(f"{url}#{name}") for name in ("wheelmoor", "wheelmoor.uv")}


@pytest.fixture
def bare(programs, tmp_path):
    """Gives the command that runs a shell script in that root."""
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


def test_the_root_has_nothing_of_this_machines(bare):
    assert (
        bare("echo /bin/* /usr/* /usr/bin/* /lib*").stdout
        == "/bin/sh /usr/bin /usr/bin/env /lib*\n"
    )


def test_a_script_gets_its_arguments_input_and_status(bare):
    (bare.home / "my script.py").write_text(SCRIPT)
    for _ in range(2):
        done = bare("wheelmoor run 'my script.py' --help -- 'a b'", 7, input="typed")
        assert done.stdout == "3.0 ['--help', '--', 'a b'] typed\n"
    assert done.stderr == ""


def test_a_script_gets_signals(bare):
    code = "import signal, sys\nsignal.signal(15, lambda *_: sys.exit(5))\n"
    (bare.home / "waits.py").write_text(code + "print('ready', flush=True)\nsignal.pause()")
    command = bare.command("exec wheelmoor run waits.py")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 5


def test_a_script_follows_its_lock(bare):
    script = '# /// script\n# dependencies = ["mdurl{}"]\n# ///\nimport mdurl\n'
    script += "print(mdurl.__version__)"
    (bare.home / "s.py").write_text(script.format("==0.1.1"))
    bare("wheelmoor run s.py; uv lock --script s.py --python .cache/wheelmoor/venvs/*/")
    (bare.home / "s.py").write_text(script.format(""))
    assert bare("rm -r .cache/wheelmoor; wheelmoor run s.py").stdout == "0.1.1\n"


def test_a_tool_with_a_native_program(bare):
    (bare.home / "a.py").write_text("import os\n")
    (bare.home / "pyproject.toml").write_text('[tool.uv]\nindex-url = "http://127.0.0.1:9"')
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: bare("wheelmoor x ruff check a.py", 1), range(2)))
    assert all("F401" in done.stdout for done in runs)
    version = bare("wheelmoor x ruff --version").stdout.split()[1]
    assert version in bare(f"wheelmoor x ruff@{version} --version").stdout

    # What uv's cache holds is as it came, with the usual loader.
    cached = [path for path in bare.home.glob(".cache/uv/archive-*/**/ruff") if path.is_file()]
    assert cached and not any(b"/nix/store" in path.read_bytes() for path in cached)


def test_from_and_with(bare):
    code = "import numpy, idna; print(numpy.ones(2).sum())"
    assert bare(f"wheelmoor x --with numpy,idna python -c '{code}'").stdout == "2.0\n"
    assert bare("wheelmoor x --from numpy numpy-config --version").stdout[0].isdigit()


def test_a_venv_whose_python_has_gone_is_made_again(bare):
    bare("wheelmoor x ruff --version")
    (venv,) = bare.home.glob(".cache/wheelmoor/venvs/*/")
    bare("wheelmoor venv ~/.cache/wheelmoor/venvs/*/ --allow-missing libmine.so")
    gone = f"/nix/store/{'0' * 32}-python3/bin/python3"
    (venv / "made-with").write_text(gone)
    (venv / "bin/python").unlink()
    (venv / "bin/python").symlink_to(gone)
    assert bare("wheelmoor x ruff --version").stdout.startswith("ruff")
    assert "libmine.so" in (venv / ".wheelmoor/options.json").read_text()


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("run", 2, "name a script"),
        ("run absent.py", 2, "absent.py is not a file"),
        ("run --python absent old.py", 2, "--python absent"),
        ("run old.py", 1, "--python"),
        ("x", 2, "name a tool"),
        ("x numpy", 2, "numpy-config"),
        ("x --with=--index=a ruff", 2, "not a requirement"),
        ("x idna@0.0.0", 1, "uv could not install"),
    ],
)
def test_bad_input(bare, words, status, said):
    metadata = '# /// script\n# requires-python = "<3"\n# dependencies = []\n# ///\n'
    (bare.home / "old.py").write_text(metadata)
    assert said in bare(f"wheelmoor {words}", status).stderr


def page(name):
    """The language and the text of each block of a task page."""
    blocks = (ROOT / f"docs/tasks/{name}.md").read_text().split("```")[1::2]
    return [block.split("\n", 1) for block in blocks]


def test_the_page_on_scripts_and_tools(bare):
    (_, script), *commands = page("run-scripts-and-tools")
    (bare.home / "mean.py").write_text(script)
    nix = 'nix() { local app=${2##*#}; shift 3; wheelmoor "$app" "$@"; }\n'
    said = bare(nix + "".join(body for language, body in commands if language == "sh")).stdout
    assert said.startswith("2.0\n")


@pytest.mark.full
def test_the_page_on_pre_commit(bare):
    hooks = bare.home / "hooks"
    hooks.mkdir()
    (hooks / "setup.py").write_text(
        "import setuptools; setuptools.setup(name='hooks', install_requires=['ruff', 'numpy'])"
    )
    (hooks / ".pre-commit-hooks.yaml").write_text(
        "- {id: a, name: program, language: python, entry: ruff --version, pass_filenames: false}\n"
        "- {id: b, name: extension, language: python, entry: python -c 'import numpy'}\n"
    )
    said = bare(
        """
        # The stand-in's git lacks this script, which pre-commit runs on each clone.
        mkdir bin; ln -s "$(type -P true)" bin/git-submodule; PATH=$PATH:$HOME/bin
        git() { command git -c user.name=T -c user.email= "$@"; }
        (cd hooks; git init -q; git add .; git commit -qm one; git tag v1)
        git init -q project; cd project
        echo "repos: [{repo: $HOME/hooks, rev: v1, hooks: [{id: a}, {id: b}]}]" \\
            >.pre-commit-config.yaml
        git add .
        if wheelmoor x pre-commit run --all-files; then exit 1; fi
        """
        + page("use-pre-commit")[0][1]
    ).stdout
    assert said.count("Failed") == said.count("Passed") == 2
