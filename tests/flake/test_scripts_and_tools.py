"""`wheelmoor run`, `wheelmoor x` and pre-commit, in a root with no loader, as on NixOS."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_index import PURE, LoopbackIndex

SCRIPT = """\
# /// script
# dependencies = ["numpy", "idna"]
# ///
import sys, numpy
print(numpy.ones(3).sum(), sys.argv[1:], sys.stdin.read())
sys.exit(7)
"""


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
    bare("wheelmoor run s.py; uv lock --script s.py")
    (bare.home / "s.py").write_text(script.format(""))
    assert bare("rm -r .cache/uv/environments-*; wheelmoor run s.py").stdout == "0.1.1\n"


def test_a_tool_with_a_native_program(bare):
    (bare.home / "a.py").write_text("import os\n")
    (bare.home / "pyproject.toml").write_text('[tool.uv]\nindex-url = "http://127.0.0.1:9"')
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: bare("wheelmoor x ruff check a.py", 1), range(2)))
    assert all("F401" in done.stdout for done in runs)
    version = bare("wheelmoor x ruff --version").stdout.split()[1]
    assert version in bare(f"wheelmoor x ruff@{version} --version").stdout

    # What uv's cache holds is as it came, with the usual loader.
    cached = list(bare.home.glob(".cache/uv/archive-*/*/ruff-*.data/scripts/ruff"))
    assert cached and not any(b"/nix/store" in path.read_bytes() for path in cached)


def test_from_and_with(bare):
    code = "import numpy, idna; print(numpy.ones(2).sum())"
    assert bare(f"wheelmoor x --with numpy,idna python -c '{code}'").stdout == "2.0\n"
    assert bare("wheelmoor x --from numpy numpy-config --version").stdout[0].isdigit()


def test_another_python_of_nixs(bare, nix):
    python = nix("build", "--no-link", "--print-out-paths", "--file", "<nixpkgs>", "python314")
    option = f"--python {python.stdout.strip()}/bin/python3"
    (bare.home / "s.py").write_text(SCRIPT)
    assert bare(f"wheelmoor x {option} ruff --version").stdout.startswith("ruff")
    assert bare(f"wheelmoor run {option} s.py", 7).stdout.startswith("3.0")


def test_an_unchanged_script_runs_with_its_index_down(bare):
    index = LoopbackIndex()
    index.add("corp", "1.0", PURE, files={"corp.py": "print('ran')"})
    script = (
        f'# /// script\n# dependencies = ["corp"]\n# tool.uv.index-url = "{index.url}"\n# ///\n'
    )
    (bare.home / "s.py").write_text(f"{script}import corp")
    try:
        bare("wheelmoor run s.py")
    finally:
        index.close()
    assert bare("wheelmoor run s.py").stdout == "ran\n"


def test_a_password_is_not_printed(bare):
    index = LoopbackIndex()
    index.login = "alice:swordfish"
    link = index.link(index.add("corp", "1.0", PURE, files={"corp.py": ""}))
    try:
        done = bare(
            f"wheelmoor x --from 'corp @ {link.replace('//', f'//{index.login}@')}' typo", 1
        )
    finally:
        index.close()
    assert "corp" in done.stderr and "swordfish" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("run", 2, "name a script"),
        ("run absent.py", 2, "absent.py is not a file"),
        ("run --python absent old.py", 2, "absent"),
        ("run old.py", 2, "It has 3.13"),
        ("x", 2, "name a tool"),
        ("x numpy", 1, "numpy-config"),
        ("x --with=--index=a ruff", 2, "--index=a"),
        ("x idna@0.0.0", 1, "idna==0.0.0"),
    ],
)
def test_bad_input(bare, words, status, said):
    metadata = '# /// script\n# requires-python = "<3"\n# dependencies = []\n# ///\n'
    (bare.home / "old.py").write_text(metadata)
    done = bare(f"wheelmoor {words}", status)
    assert said in done.stdout + done.stderr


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
        """
        + page("use-pre-commit")[0][1]
    ).stdout
    assert said.count("Passed") == 2
