"""What to do about a source that could not be built, going by the log of its build."""

import re
import sys
from pathlib import Path

from wheelmoor.core import advice

_LACKS = re.compile(
    r"fatal error: '?(?P<header>[\w+./-]+)\.h(?:pp)?'?(?:: No such file| file not found)"
    r"|cannot find -l(?P<library>[\w+.-]+)"
    r"|(?:Package|No package|[Dd]ependency) ['\"]?(?P<module>[\w+.-]+)['\"]?,? (?:was |required"
    r" by 'virtual:world', )?(?:not found|found$)"
    r"|(?P<program>\w+[_-]config)\b[^\n]{0,20}not found",
    re.MULTILINE,
)
_NAMED_OTHERWISE = {
    "libpq-fe": ["libpq", "libpq.pg_config"],
    "pg_config": ["libpq", "libpq.pg_config"],
    "mysql": ["libmysqlclient"],
    "mysql_config": ["libmysqlclient"],
    "mysqlclient": ["libmysqlclient"],
    "sql": ["unixodbc"],
}
"""Headers, programs and pkg-config modules that are not called like their package's library."""
_SETTINGS = "`settings` in flake.nix, or to the buildPinnedEnv call"
_RUST = re.compile(r"\b(cargo|rustc|rust compiler|maturin)\b", re.IGNORECASE)
_NETWORK = re.compile(
    "name resolution|resolve host|getaddrinfo|network is unreachable|urlopen error"
    "|git command failed.*clone",
    re.IGNORECASE,
)


def packages_for(log: str) -> list[str]:
    """The attributes of nixpkgs that have what the log says is missing."""
    found: dict[str, None] = {}
    for match in _LACKS.finditer(log):
        # Each part of a header's path is tried, because a folder may be named after the library, as
        # in `cairo/cairo-pdf.h`.
        for name in reversed(match[match.lastgroup or 0].split("/")):
            holder = advice.nixpkgs_package(f"lib{name.removeprefix('lib')}.so")
            if packages := _NAMED_OTHERWISE.get(name) or (holder and [holder]):
                found |= dict.fromkeys(packages)
                break
    return list(found)


def lines(project: str, log: str, *, is_own: bool) -> list[str]:
    """`is_own` is for a package in the user's own folder."""
    if packages := packages_for(log):
        listed = " ".join(f"pkgs.{name}" for name in packages)
        return [f"Add what it lacks to {_SETTINGS}:", f"  libraries.{project} = [ {listed} ];"]
    if _RUST.search(log):
        cause = ["It needs Rust, which wheelmoor does not build. uv2nix can."]
    elif _NETWORK.search(log):
        cause = ["Its build wants the network, which Nix's sandbox does not have."]
    elif re.search("No module named|is not installed", log):
        table = "[build-system]" if is_own else "[tool.uv.extra-build-dependencies]"
        cause = [
            "If its build imports a package that it does not declare, add that to pyproject.toml",
            "and run `wheelmoor pin`:",
            f"  {table}",
            f'  {"requires" if is_own else project} = ["NAME"]',
        ]
    else:
        cause = [
            f"If it lacks a header, a library or a program, add that to {_SETTINGS}:",
            f"  libraries.{project} = [ pkgs.NAME ];",
        ]
    if is_own:
        return [
            *cause,
            "If `uv build` works in your folder, look for a file that git does not track: a flake",
            "can't see it until you `git add` it.",
        ]
    return [
        *cause,
        "You can also pin a version that has a wheel for this Python, take it from nixpkgs with",
        f"`wheelmoor pin --without {project}`, or build the project with uv2nix.",
    ]


def main() -> int:
    project, kind, log = sys.argv[1:]
    print("\n".join(lines(project, Path(log).read_text(errors="replace"), is_own=kind == "local")))
    return 0
