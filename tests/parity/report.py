"""What the judge prints."""

import sys
import textwrap
from dataclasses import dataclass, field


class CannotJudge(Exception):
    """There is nothing to compare with. The message names the cause and the remedy."""


@dataclass
class Section:
    name: str
    summary: str
    """What was compared, so that a section that saw nothing does not read as a pass."""
    differences: list[str] = field(default_factory=list)

    def show(self) -> None:
        count = len(self.differences)
        verdict = {0: "same", 1: "1 difference"}.get(count, f"{count} differences")
        print(f"== {self.name}: {verdict} ({self.summary})")
        for difference in self.differences:
            print(f"  {difference}")
        sys.stdout.flush()


def unequal(plain: dict[str, str], built: dict[str, str], absent: str = "absent") -> list[str]:
    """A line for each name that has another value on the two sides."""
    return [
        f"{name}: {plain.get(name, absent)} in the venv, {built.get(name, absent)} under Nix"
        for name in sorted(plain.keys() | built.keys())
        if plain.get(name) != built.get(name)
    ]


def with_log(message: str, log: str) -> str:
    end = "\n".join(log.rstrip().splitlines()[-30:])
    return f"{message}\n{textwrap.indent(end, '    | ', lambda line: True)}".rstrip()


def progress(message: str) -> None:
    print(f"judge: {message}", file=sys.stderr, flush=True)
