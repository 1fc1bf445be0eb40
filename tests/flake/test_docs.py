"""Follows each page of docs/tasks word for word.

A block after a line that ends in "`FILE`:" is written to that file, and `sh` blocks are run.
"""

import os
import re
import shlex
import subprocess

import pytest
from conftest import ROOT

PAGES = sorted(path for path in (ROOT / "docs/tasks").iterdir() if "```sh" in path.read_text())
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# A bare `nix develop` is where a reader goes on inside the shell.
PREAMBLE = f"""
nix() {{
    if [[ $* == develop ]]; then
        PATH=$outside
        eval "$({shlex.quote(str(ROOT))}/tests/bootstrap/nix print-dev-env)"
    else
        {shlex.quote(str(ROOT))}/tests/bootstrap/nix "$@"
    fi
}}
outside=$PATH
"""


def script(text):
    for file, language, body in BLOCK.findall(text):
        if "overlays.cpu" in body:  # The one wheel that an index other than PyTorch's has.
            body = body.replace("python313", "python311")
        if file:
            yield f"printf %s {shlex.quote(body)} >{file}"
        elif language == "sh":
            yield body


@pytest.mark.full
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, url, scratch):
    steps = list(script(page.read_text()))
    if page.name == "start.md":
        steps.insert(-1, "mkdir ../other; cd ../other")
    elif "git init" not in steps[0]:
        start = list(script(page.with_name("start.md").read_text()))
        steps = [start[-1], *steps]
    (scratch / "project").mkdir()
    # The tests' own wheelmoor and uv must not take the place of the shell's.
    path = ":".join(p for p in os.environ["PATH"].split(":") if not p.startswith(str(ROOT)))
    variables = {"WHEELMOOR": url, "PATH": path, "UV_CACHE_DIR": str(scratch / "uv")}
    variables["XDG_DATA_HOME"] = str(scratch / "data")
    variables["PIP_CONSTRAINT"] = os.devnull  # A site's bound on torch would rule ours out.
    done = subprocess.run(
        ["bash", "-ec", "\n".join([PREAMBLE, *steps])],
        cwd=scratch / "project",
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-5000:]
    assert not list((scratch / "project").glob("*.key")), "`git add .` would commit it"


def test_links_lead_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                file,
                anchor,
            )
