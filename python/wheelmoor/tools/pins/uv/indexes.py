"""Which indexes uv uses, and what pip's settings, which uv does not read, would change."""

import configparser
import functools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.builder.pin.requirements import expand_variables
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.uv.run import COMPILE, Uv

_DEFAULT_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL")
_EXTRA_VARIABLES = ("UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")


@dataclass(frozen=True)
class Indexes:
    lines: tuple[str, ...]
    """As options of a requirements file, the default index first. They may hold logins."""

    @property
    def urls(self) -> list[str]:
        return [urls.public(expand_variables(line.partition(" ")[2])) for line in self.lines]


def in_use(uv: Uv, files: Sequence[str] = (), stdin: bytes = b"") -> Indexes:
    """The indexes that uv uses, with those that these requirements files name.

    The files are given as overrides for an empty input, so uv reads them but resolves nothing.
    """
    overrides = [f"--overrides={file}" for file in files]
    options = ("--format=requirements.txt", "--emit-index-url", "--emit-find-links")
    output = uv.run(*COMPILE, os.devnull, *options, *overrides, stdin=stdin)
    lines = []
    for option, place in re.findall(r"^(--\S+) (.+)", output, re.MULTILINE):
        # uv repeats a folder as it was written, which may be relative to one of the files.
        paths = [Path(file).parent / place for file in (*files, "")]
        existing = [path for path in paths if os.path.exists(path)]
        lines.append(f"{option} {existing[0].resolve().as_uri() if existing else place}")
    return Indexes(tuple(lines))


@functools.cache
def built_in() -> str:
    """The default index's own address, whatever mirror this machine has."""
    unset = dict.fromkeys((*_DEFAULT_VARIABLES, "UV_CONFIG_FILE"))
    return in_use(Uv(print, variables=unset | {"UV_NO_CONFIG": "1"})).urls[0]


def with_default(uv: Uv, url: str) -> Uv:
    variables = dict.fromkeys(_DEFAULT_VARIABLES) | {"UV_DEFAULT_INDEX": url}
    return uv.with_variables(variables)


def with_only(uv: Uv, url: str) -> Uv:
    """The index is the default one, and comes before any that a settings file adds."""
    variables = dict.fromkeys(_EXTRA_VARIABLES) | {"UV_INDEX": url}
    return with_default(uv.with_variables(variables), url)


def with_pips_mirror(uv: Uv, found: Indexes) -> tuple[Uv, Indexes]:
    """As in pip, PIP_INDEX_URL counts only where nothing else names a default index."""
    mirror = os.environ.get("PIP_INDEX_URL", "").strip()
    if not mirror or found.urls[:1] != [built_in()]:
        return uv, found
    mirror = urls.checked_index(mirror, "PIP_INDEX_URL")
    return with_default(uv, mirror), Indexes((f"--index-url {mirror}", *found.lines[1:]))


def refuse_what_only_pip_knows(found: Indexes) -> None:
    """Without a private index, uv would take public packages of the same names."""
    for where, url in _pips_indexes():
        if urls.is_web(url) and urls.public(url) not in (*found.urls, built_in()):
            shown = urls.redact(urls.public(url), [urls.public(url)])
            raise UsageError(
                f"{where} gives pip the index {shown}, but uv does not read it, and "
                "would take packages of the same names from elsewhere. Name the index in the "
                "project's files, or pass `--index URL`. If it only mirrors PyPI, set "
                "UV_DEFAULT_INDEX to it."
            )


def _pips_indexes() -> Iterator[tuple[str, str]]:
    for variable in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"):
        yield from ((variable, url) for url in os.environ.get(variable, "").split())
    own = os.environ.get("PIP_CONFIG_FILE", "")
    if own == os.devnull:  # pip then reads no file at all.
        return
    files = [
        *(folder / "pip/pip.conf" for folder in settings_folders()),
        *(Path.home() / f / "pip.conf" for f in (".pip", "Library/Application Support/pip")),
        Path(os.environ.get("VIRTUAL_ENV", "/etc"), "pip.conf"),
        Path("/etc/pip.conf"),
        Path(own),
    ]
    for file in files:
        settings = configparser.RawConfigParser(strict=False)
        try:
            settings.read(file, "utf-8-sig")
        except (configparser.Error, UnicodeError):
            continue  # pip can't use it either.
        for section in settings.values():
            for key, value in section.items():
                if key.replace("_", "-") in ("index-url", "extra-index-url", "find-links"):
                    yield from ((str(file), url) for url in value.split())


def settings_folders() -> list[Path]:
    """The folders in which uv and pip look for their settings: the user's, then the system's."""
    user = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    system = os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    return [Path(user), *map(Path, system.split(":")), Path("/etc")]
