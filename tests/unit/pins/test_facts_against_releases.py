"""Each edit fits each release that the facts call checked. Only the edited files are fetched."""

import zipfile

import pytest
from packaging.version import Version
from wheelmoor.facts import facts_for
from wheelmoor.install import edits
from wheelmoor.pins import remote, targets
from wheelmoor.pins.session import Session

pytestmark = pytest.mark.full
SYSTEM = "x86_64-linux"


def minors(project):
    first, last = map(Version, facts_for(project)["checked"])
    return [f"{first.major}.{minor}" for minor in range(first.minor, last.minor + 1)]


@pytest.fixture(scope="module")
def session():
    with Session(print) as opened:
        yield opened


def newest(session, project, wanted):
    links = [link for link in session.index(None).wheels(project) if wanted(link.version)]
    version = max(link.version for link in links)
    return targets.parse(SYSTEM, "3.12").best(link for link in links if link.version == version)


def edited_files(session, link, name):
    facts = facts_for(name, str(link.version), SYSTEM, ["compiler", "cuda"])
    ranges = remote.Ranges(session.client, link, session.wheels.size(link))
    with zipfile.ZipFile(ranges) as wheel:

        def original(file):
            return wheel.read(file) if file in wheel.NameToInfo else None

        texts = edits.apply(list(map(edits.parse_edit, facts["edits"])), original)
    for file, text in texts.items():
        compile(text, file, "exec")
    return len(texts)


@pytest.mark.parametrize("minor", minors("torch"))
def test_torch_and_its_triton(session, minor):
    torch = newest(session, "torch", lambda v: f"{v.major}.{v.minor}" == minor and not v.local)
    assert edited_files(session, torch, "torch") >= 3
    (needed,) = [r for r in session.wheels.metadata(torch).requires if r.name == "triton"]
    triton = newest(session, "triton", needed.specifier.contains)
    for name in ("triton", "pytorch-triton", "pytorch-triton-rocm"):
        assert edited_files(session, triton, name) == 2
