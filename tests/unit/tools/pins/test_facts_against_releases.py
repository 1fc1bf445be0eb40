"""Each edit fits each release that the facts call checked. Only the edited files are fetched."""

import zipfile
from pathlib import Path

import pytest
from packaging.version import Version
from wheelmoor.builder.wheel.install import edits
from wheelmoor.tools.facts import facts_for
from wheelmoor.tools.pins import release
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph import targets
from wheelmoor.tools.pins.index import http
from wheelmoor.tools.pins.session import Session

pytestmark = pytest.mark.full
SYSTEM = "x86_64-linux"


def minors(project):
    first, last = map(Version, facts_for(project)["checked"])
    return [f"{first.major}.{minor}" for minor in range(first.minor, last.minor + 1)]


@pytest.fixture(scope="module")
def session():
    with Session(print) as started:
        yield started


def newest(session, requirement):
    wheels = release.newest(session, session.uv_for_index(None), requirement)
    return wheels[targets.parse(SYSTEM, "3.12").best(wheels)]


def edited_files(session, link, name):
    facts = facts_for(name, link.version, SYSTEM, ["compiler", "cuda"])
    ranges = http.Ranges(session.client, link.location, link.size)
    with zipfile.ZipFile(ranges) as wheel:

        def original(file):
            return wheel.read(file) if file in wheel.NameToInfo else None

        texts = edits.apply(list(map(edits.parse_edit, facts["edits"])), original)
    for file, text in texts.items():
        compile(text, file, "exec")
    return len(texts)


@pytest.mark.parametrize("minor", minors("torch"))
def test_torch_and_its_triton(session, minor):
    torch = newest(session, f"torch=={minor}.*")
    assert edited_files(session, torch, "torch") >= 3
    requires = Recorder(session, None, Path()).metadata(torch).requires
    (needed,) = [r for r in requires if r.name == "triton"]
    triton = newest(session, f"triton{needed.specifier}")
    for name in ("triton", "pytorch-triton", "pytorch-triton-rocm"):
        assert edited_files(session, triton, name) == 2
