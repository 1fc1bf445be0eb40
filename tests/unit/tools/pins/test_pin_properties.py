"""What holds for any made-up project and any edits. The examples are the same in each run."""

import json
import os
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from loopback_index import PURE
from made_up import MINE, ONE_TARGET, git, staleness, uv, write
from wheelmoor.builder.pin import layout
from wheelmoor.tools.cli import main

pytestmark = pytest.mark.usefixtures("pin")
quick = settings(
    max_examples=int(os.environ.get("WHEELMOOR_EXAMPLES", 20)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

# Every release can be installed with every other, so each made-up project has a solution.
RELEASES = {
    ("app", "1.0"): ["mid"],
    ("app", "2.0"): ["mid[x]", "tool; extra == 'cli'"],
    ("mid", "1.0"): ["leaf; extra == 'x'"],
    ("mid", "2.0"): ["leaf; extra == 'x'", "base", "windows; os_name == 'nt'"],
    ("tool", "1.0"): ["base", "app"],
    ("tool", "2.0"): [],
    ("leaf", "1.0"): [],
    ("leaf", "2.0"): ["base"],
    ("base", "1.0"): [],
    ("base", "2.0"): [],
}
NAMES = sorted({name for name, _ in RELEASES})
LINES = [*NAMES, "app[cli]", "mid[x]", "tool; os_name == 'nt'", "leaf; os_name == 'posix'"]


@dataclass(frozen=True)
class Wishes:
    production: tuple[str, ...]
    development: tuple[str, ...]
    versions: tuple[tuple[str, str], ...]
    """Each is a constraint."""


lines = st.lists(st.sampled_from(LINES), max_size=3, unique=True).map(tuple)
limits = st.dictionaries(st.sampled_from(NAMES), st.sampled_from(["1.0", "2.0"]), max_size=2).map(
    lambda chosen: tuple(chosen.items())
)
wishes = st.builds(Wishes, lines, lines, limits)
edits = st.one_of(
    st.fixed_dictionaries({"production": lines}),
    st.fixed_dictionaries({"development": lines}),
    st.fixed_dictionaries({"versions": limits}),
)
kinds = st.sampled_from(["requirements.txt", "pyproject.toml", "uv.lock", "pylock.toml"])


@pytest.fixture
def start(index, tmp_path, monkeypatch):
    """Enters a new repository, since one test has many examples."""
    index.metadata_files = "served"
    index.add("always", "1.0", PURE)
    index.add("windows", "1.0", PURE)
    for (name, version), requires in RELEASES.items():
        index.add(name, version, PURE, requires=requires)

    def enter():
        monkeypatch.chdir(tempfile.mkdtemp(dir=tmp_path))
        git("init")

    return enter


def save(kind, wanted):
    """Writes the project, and has uv bring its lock up to date."""
    production = ["always", *wanted.production]
    constraints = [f"{name}=={version}" for name, version in wanted.versions]
    if kind == "requirements.txt":
        texts = [["-c limits.txt", *production], wanted.development, constraints]
        names = ["requirements.txt", "requirements-dev.txt", "limits.txt"]
        write(dict(zip(names, map("\n".join, texts), strict=True)))
        return
    text = f"{MINE}dependencies = {json.dumps(production)}\n"
    text += f"[dependency-groups]\ndev = {json.dumps(wanted.development)}\n"
    write({"pyproject.toml": f"{text}[tool.uv]\nconstraint-dependencies = {constraints}"})
    if kind == "uv.lock":
        uv("lock")
    elif kind == "pylock.toml":
        uv("export", "--no-dev", "--output-file=pylock.toml")
        os.unlink("uv.lock")


def pin_afresh(pin, kind, *options):
    group = [] if kind == "pylock.toml" else ["--group", "dev"]
    pin("-r", kind, *group, *ONE_TARGET, *options)


def graph(path="wheels.json"):
    document = layout.from_file(json.loads(Path(path).read_text()))
    assert "overruled" not in document["made_from"]
    return document["targets"]["x86_64-linux"]["3.13"], document.get("parts")


def packages():
    entries, parts = graph()
    return {entry["wheel"] for entry in entries.values()}, parts


@quick
@given(kind=kinds, wanted=wishes, changes=st.lists(edits, min_size=1, max_size=3))
def test_pinning_again_equals_a_fresh_pin(pin, start, monkeypatch, kind, wanted, changes):
    start()
    save(kind, wanted)
    pin_afresh(pin, kind)
    for change in changes:
        save(kind, wanted := replace(wanted, **change))
        pin()
    constraints = ["==".join(entry["wheel"].split("-")[:2]) for entry in graph()[0].values()]
    write({"constraints": "\n".join(constraints)})
    with monkeypatch.context() as scope:
        if kind in ("requirements.txt", "pyproject.toml"):
            scope.setenv("UV_CONSTRAINT", "constraints")
        pin_afresh(pin, kind, "--output", "fresh.json")
    assert graph() == graph("fresh.json")


@quick
@given(kind=kinds, wanted=wishes, change=edits)
def test_a_pin_is_stale_exactly_if_its_packages_would_change(pin, start, kind, wanted, change):
    start()
    save(kind, wanted)
    pin_afresh(pin, kind)
    before, extras_before = packages(), graph()[0]
    save(kind, replace(wanted, **change))
    said = staleness()
    pin("--check", status=1 if said else 0)
    pin()
    assert staleness() == ""
    # What an extra adds is known only once it has been pinned, so a new one always counts.
    has_new_extra = any(
        entry.get("declares", {}).keys() - extras_before[name].get("declares", {"": []}).keys()
        for name, entry in graph()[0].items()
        if name in extras_before
    )
    if packages() != before:
        assert said
    elif not has_new_extra:
        assert not said


PLACES = {
    "login in the file": {"requirements.txt": "--extra-index-url http://me:SECRET@HOST/simple"},
    "login from a variable": {
        "requirements.txt": "--extra-index-url http://me:${WORD}@HOST/simple"
    },
    "path from a variable": {"requirements.txt": "--extra-index-url http://HOST/${WORD}/simple"},
    "link from a variable": {
        "requirements.txt": "corp @ http://HOST/${WORD}/corp-1.0-py3-none-any.whl"
    },
    "address from a variable": {
        "requirements.txt": "--extra-index-url ${ADDRESS}",
        "ADDRESS": "http://HOST/SECRET/simple",
    },
    "an ignored file": {
        "requirements.txt": "-r mine.txt",
        "mine.txt": "--extra-index-url http://HOST/SECRET/simple",
        ".gitignore": "mine.txt",
    },
    "UV_INDEX": {"UV_INDEX": "http://HOST/SECRET/simple"},
    "UV_INDEX with a login": {"UV_INDEX": "http://me:SECRET@HOST/simple"},
    "UV_FIND_LINKS": {"UV_FIND_LINKS": "http://HOST/SECRET/simple/corp/"},
    "the user's uv.toml": {
        "../config/uv/uv.toml": "extra-index-url = ['http://HOST/SECRET/simple']"
    },
    "a uv.toml above": {"../uv.toml": "extra-index-url = ['http://HOST/SECRET/simple']"},
}


@pytest.mark.parametrize("trouble", [None, 401, 404, 500])
@pytest.mark.parametrize("place", PLACES)
@settings(quick, max_examples=quick.max_examples // 10)
@given(
    secret=st.one_of(st.just("rosebud"), st.from_regex(r"zq[a-zA-Z0-9_-]{4,20}", fullmatch=True)),
    command=st.sampled_from([["init", "--wheelmoor=path:/w"], ["pin", "-r", "requirements.txt"]]),
)
def test_no_secret_reaches_a_file_or_the_output(
    start, other_index, tmp_path, monkeypatch, capfd, place, secret, trouble, command
):
    start()
    shutil.rmtree(tmp_path / "config", ignore_errors=True)
    (tmp_path / "uv.toml").unlink(missing_ok=True)
    other_index.add("corp", "1.0", PURE)
    other_index.form = "html"
    other_index.redirects = {f"/{secret}/simple/": "/simple/"}
    other_index.faults = {"corp": [trouble] * 20} if trouble else {}
    with monkeypatch.context() as scope:
        for name, text in ({"requirements.txt": "", "WORD": "SECRET"} | PLACES[place]).items():
            text = text.replace("HOST", other_index.host).replace("SECRET", secret)
            if name.isupper():
                if name != "WORD" or "${WORD}" in str(PLACES[place]):
                    scope.setenv(name, text)
            else:
                write({name: f"{text}\ncorp" if name == "requirements.txt" else text})
        own = set(Path().iterdir())
        status = main([*command, *ONE_TARGET])
    written = [path.read_text() for path in set(Path().iterdir()) - own]
    assert secret not in "".join([*capfd.readouterr(), *written])
    if not trouble:
        assert (status == 0) == place.startswith("login")
