"""Compares the installed distributions and their versions."""

from environment import Environment
from isolation import UV, Isolation
from report import Section, unequal


def compare(plain: Environment, built: Environment, isolation: Isolation) -> Section:
    differences = unequal(_versions(plain), _versions(built))
    in_venv, under_nix = _complaints(plain, isolation), _complaints(built, isolation)
    differences += [
        f"uv pip check, only in the venv: {line}" for line in sorted(in_venv - under_nix)
    ]
    differences += [f"uv pip check, only under Nix: {line}" for line in sorted(under_nix - in_venv)]
    return Section("packages", f"{len(plain.distributions)} in the venv", differences)


def _versions(environment: Environment) -> dict[str, str]:
    """A distribution that Python sees twice has both versions."""
    versions: dict[str, list[str]] = {}
    for found in environment.distributions:
        versions.setdefault(found.name, []).append(found.version)
    return {name: " and ".join(sorted(found)) for name, found in versions.items()}


def _complaints(environment: Environment, isolation: Isolation) -> set[str]:
    done = isolation.offline([UV, "pip", "check", "--python", environment.folder / "bin/python"])
    if not done.failed:
        return set()
    chatter = ("Using Python", "Checked ", "Found ")
    return {line for line in done.log.splitlines() if not line.startswith(chatter)}
