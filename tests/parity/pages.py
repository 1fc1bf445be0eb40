"""Compares what the project's server answers."""

import json
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from isolation import HERE, Finished, Isolation, activated
from report import CannotJudge, Section, unequal, with_log

_PORT = 8642
"""Each server has a network of its own, in which every port is free."""


@dataclass(frozen=True)
class Site:
    serve: list[str]
    before: list[list[str]]
    requests: list[str]
    variables: Mapping[str, str]


def compare(plain: Path, built: Path, site: Site, isolation: Isolation) -> Section:
    done, expected = _visit(plain, site, isolation)
    if done.failed:
        message = (
            "the server does not start from the plain venv. Check --serve, --before and --env."
        )
        raise CannotJudge(with_log(message, done.log))
    statuses = Counter(answer.partition(" (")[0] for answer in expected.values())
    counted = ", ".join(f"{count} with {status}" for status, count in sorted(statuses.items()))
    summary = f"{len(expected)} requested from the venv: {counted}"
    done, found = _visit(built, site, isolation)
    if done.failed:
        failure = with_log("the server starts from the venv, but not under Nix", done.log)
        return Section("pages", summary, [failure])
    differences = unequal(expected, found, "not linked")
    if any(found[path].startswith(("5", "no")) for path, _ in found.items() - expected.items()):
        differences[-1] = with_log(differences[-1], done.log)
    return Section("pages", f"{summary}; {len(found)} under Nix", differences)


def _visit(environment: Path, site: Site, isolation: Isolation) -> tuple[Finished, dict[str, str]]:
    def filled(text: str) -> str:
        return text.replace("{port}", str(_PORT))

    def command(words: list[str]) -> list[str]:
        return [f"{environment}/bin/{words[0]}", *map(filled, words[1:])]

    plan = {
        "before": [command(words) for words in site.before],
        "serve": command(site.serve),
        "port": _PORT,
        "requests": site.requests,
    }
    output = isolation.new_folder("pages") / "answers.json"
    variables = activated(environment) | {name: filled(v) for name, v in site.variables.items()}
    done = isolation.offline(
        [sys.executable, "-I", HERE / "visit.py", json.dumps(plan), output], variables=variables
    )
    return done, {} if done.failed else json.loads(output.read_text())
