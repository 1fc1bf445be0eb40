"""Follows each page of docs/tasks word for word.

A block after a line that ends in "`FILE`:" is written to that file, and `sh` blocks are run.
What a page asks for in prose is done by its own test.
"""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

sys.path.append(str(ROOT / "tests/unit/tools/pins"))
from loopback_index import PURE, LoopbackIndex, company_certificate

TASKS = ROOT / "docs/tasks"
WITH_OWN_TEST = (
    *("run-in-ci", "use-a-private-index", "use-jupyter-and-editors"),
    *("build-an-image", "run-scripts-and-tools", "use-pre-commit"),  # In other files.
    *("pin-a-model", "run-a-service"),  # In test_model_pages.py.
    "run-tests",  # In test_tests_page.py.
)
PAGES = sorted(
    path
    for path in TASKS.iterdir()
    if "```sh" in path.read_text() and path.stem not in WITH_OWN_TEST
)
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# `nix develop` with no command is where a reader goes on inside the shell.
PREAMBLE = f"""
nix() {{
    if [[ $1 == develop && " $* " != *" -c "* ]]; then
        PATH=$outside
        eval "$({shlex.quote(str(ROOT))}/tests/bootstrap/nix print-dev-env "${{@:2}}")"
    else
        {shlex.quote(str(ROOT))}/tests/bootstrap/nix "$@"
    fi
}}
outside=$PATH
"""
_GOES_AFTER = {"settings": "settings = pkgs: {", "projectOutputs": "inherit nixpkgs;"}


def script(text):
    for file, language, body in BLOCK.findall(text):
        if "overlays.cpu" in body:  # The one wheel that an index other than PyTorch's has.
            body = body.replace("python313", "python311")
        if file in _GOES_AFTER:
            line = shlex.quote(_GOES_AFTER[file])
            flake = f'${{flake/{line}/{line}"$arguments"}}'
            yield f'arguments={shlex.quote(body)} flake=$(<flake.nix); echo "{flake}" >flake.nix'
        elif file:
            yield f"printf %s {shlex.quote(body)} >{file}"
        elif language == "sh":
            yield body


def steps_of(name):
    return list(script((TASKS / f"{name}.md").read_text()))


@pytest.fixture
def stand_in(nix):
    return nix("eval", "--impure", "--expr", "<nixpkgs>").stdout.strip()


@pytest.fixture
def project(scratch):
    (scratch / "project").mkdir()
    return scratch / "project"


@pytest.fixture
def follow(url, scratch, project, stand_in):
    """Runs steps in one shell, in the reader's folder."""

    def follow(*steps, status=0, **variables):
        # The tests' own wheelmoor and uv must not take the place of the shell's.
        path = ":".join(p for p in os.environ["PATH"].split(":") if not p.startswith(str(ROOT)))
        variables |= {"WHEELMOOR": url, "PATH": path, "UV_CACHE_DIR": str(scratch / "uv")}
        variables["WHEELMOOR_BOOTSTRAP_DIR"] = str(Path(stand_in).parent)
        variables["XDG_CACHE_HOME"] = str(scratch / "cache")
        variables["XDG_DATA_HOME"] = str(scratch / "data")
        variables["PIP_CONSTRAINT"] = os.devnull  # A site's bound on torch would rule ours out.
        done = subprocess.run(
            ["bash", "-ec", "\n".join([PREAMBLE, *steps])],
            cwd=project,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout[-2000:] + done.stderr[-5000:]
        return done.stdout + done.stderr

    return follow


@pytest.fixture
def guess(follow, project):
    """The project of start.md, just after `init`."""
    *files, commands = steps_of("start")
    follow(*files, "".join(commands.partition('#init"\n')[:2]))
    return project


@pytest.mark.full
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, follow, project):
    steps = steps_of(page.stem)
    if not any("git init" in step for step in steps):
        steps = [*steps_of("use-nixpkgs-packages"), *steps]
    follow(*steps)
    assert not list(project.glob("*.key")), "`git add .` would commit it"


def require(project, before, added):
    file = project / "pyproject.toml"
    file.write_text(file.read_text().replace(f'"{before}"', f'"{before}", "{added}"'))


@pytest.mark.full
def test_ci(follow, guess, scratch):
    cache = f"file://{scratch}/binary-cache?compression=none"
    follow(*steps_of("run-in-ci"), CACHE=cache)
    assert "langdetect" in follow(f"nix path-info --recursive --store '{cache}' $(nix eval --raw)")

    require(guess, "langdetect", "idna")
    assert "idna" in follow(*steps_of("run-in-ci"), CACHE=cache, status=1)


@pytest.mark.full
def test_jupyter_and_editors(follow, guess, scratch):
    follow(*steps_of("use-jupyter-and-editors"))
    assert ".wheelmoor" not in follow("git status --porcelain")

    def outside(*command):
        variables = {"HOME": scratch, "XDG_DATA_HOME": scratch / "data", "PATH": ""}
        return subprocess.check_output(command, cwd=scratch, env=variables, text=True, timeout=120)

    with (guess / "guess.py").open("a") as file:
        file.write("edited = 'since'\n")
    cell = scratch / "cell.py"
    cell.write_text("import guess; print(guess.edited, guess.__file__)")
    expected = f"since {guess / 'guess.py'}\n"
    assert outside(guess / ".wheelmoor/venv/bin/python", cell) == expected

    # This Jupyter is started with none of the shell's variables.
    python = json.loads((scratch / "data/jupyter/kernels/guess/kernel.json").read_text())["argv"][0]
    assert outside(python, "-m", "jupyter_client.runapp", "--kernel=guess", cell) == expected


@pytest.mark.full
def test_private_index(follow, project, tmp_path_factory):
    authority, *certificate = company_certificate(tmp_path_factory.mktemp("keys"))
    public = Path(os.environ.get("SSL_CERT_FILE", "/etc/ssl/certs/ca-certificates.crt"))
    (project / "ca.pem").write_text(authority.read_text() + public.read_text())
    password, index = secrets.token_hex(), LoopbackIndex(certificate)
    try:
        index.login = f"alice:{password}"
        index.href = lambda file: f"/store/{file.filename}"
        # Its bytes are new each time, so that no store already holds it.
        index.add("corp", "1.0", PURE, files={"corp.py": f"print('ours')  # {os.urandom(9).hex()}"})
        page = (TASKS / "use-a-private-index.md").read_text()
        page = page.replace("https://pypi.example.com/simple", index.url)
        *pin, build = script(page.replace("pypi.example.com", "127.0.0.1"))
        log = follow(*pin, CORP_PASSWORD=password)
        assert "401" in follow(build, CORP_PASSWORD="wrong", status=1)
        log += (built := follow(build, CORP_PASSWORD=password))
    finally:
        index.close()
    assert built.startswith("ours\n")
    files = [path.read_text() for path in project.iterdir() if path.is_file()]
    assert not any(password in text for text in [log, *files])


@pytest.mark.skipif(not shutil.which("systemd-tmpfiles"), reason="systemd-tmpfiles is not on PATH")
@pytest.mark.parametrize("has_its_own", [False, True])
def test_the_nixos_module_links_the_time_zones(nix, tmp_path, has_its_own):
    """systemd applies the module's rules to a root folder that has its time zones as NixOS does."""
    machine = f"""(import {ROOT}/tests/bootstrap/pkgs/nixos.nix {{
      modules = [ (import {ROOT}/pkgs).nixosModules.default ];
    }}).config.systemd.tmpfiles.rules"""
    rules = json.loads(nix("eval", "--impure", "--json", "--expr", machine).stdout)
    files = {"etc/tmpfiles.d/nixos.conf": "\n".join(rules), "etc/zoneinfo/UTC": "NixOS's"}
    if has_its_own:
        files["usr/share/zoneinfo/UTC"] = "the user's"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)

    as_root = ["unshare", "--map-root-user"]
    subprocess.run([*as_root, "systemd-tmpfiles", "--create", f"--root={tmp_path}"], check=True)
    read = "import os; os.chroot('.'); print(open('/usr/share/zoneinfo/UTC').read())"
    found = subprocess.check_output([*as_root, sys.executable, "-c", read], cwd=tmp_path, text=True)
    assert found.strip() == ("the user's" if has_its_own else "NixOS's")


def test_links_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")):
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                file,
                anchor,
            )
