"""Compares the commands in bin."""

import re
from collections.abc import Mapping

from environment import Environment
from isolation import Finished, Isolation, activated
from report import Section, unequal, with_log

_OF_ANY_VENV = re.compile(
    r"(de)?activate([._].*)?|(python|pydoc|idle|2to3-?)[\d.]*(-config|\.bat)?", re.IGNORECASE
)
_HELP_SECONDS = 60


def compare(
    plain: Environment, built: Environment, variables: Mapping[str, str], isolation: Isolation
) -> Section:
    def ask_for_help(environment: Environment, name: str) -> Finished:
        command = [str(environment.folder / "bin" / name), "--help"]
        settings = {**activated(environment.folder), **variables}
        return isolation.offline(command, variables=settings, timeout=_HELP_SECONDS)

    in_venv, under_nix = _owners(plain), _owners(built)
    differences = unequal(in_venv, under_nix)
    own = sorted({name for own in plain.own for name in own.commands} & under_nix.keys())
    for name in own:
        expected, found = ask_for_help(plain, name), ask_for_help(built, name)
        if expected.status != found.status:
            line = f"{name} --help: {expected.ending} in the venv, {found.ending} under Nix"
            differences.append(with_log(line, found.log if found.failed else expected.log))
    return Section("commands", f"{len(in_venv)} in the venv, {len(own)} run", differences)


def _owners(environment: Environment) -> dict[str, str]:
    owners = {}
    for path in (environment.folder / "bin").iterdir():
        claimants = [found for found in environment.distributions if path.name in found.commands]
        if path.is_dir() or (not claimants and _OF_ANY_VENV.fullmatch(path.name)):
            continue
        recognised = [found for found in claimants if found.commands[path.name]]
        names = sorted({found.name for found in recognised or claimants})
        owners[path.name] = f"from {' or '.join(names) or 'no distribution'}"
    return owners
