"""The setup hooks' entry point: `wheelmoor-hook STEP,… NAME=ITEM…`. See hooks/common.sh."""

import functools
import sys
from collections.abc import Sequence

from wheelmoor.core import attributes, paste
from wheelmoor.core.command import guarded
from wheelmoor.core.errors import Suggestion
from wheelmoor.core.renderer import HookRenderer
from wheelmoor.core.settings import Settings


class Steps:
    """The steps of a build. Each name in the command's first argument is a method to call.

    A step imports its modules only when it runs, so that the hook starts quickly.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.given = attributes.Attributes(words)
        self.changed: set[str] = set()
        """The files that repair has written."""
        self.renderer = HookRenderer()

    @functools.cached_property
    def settings(self) -> Settings:
        return attributes.settings(self.given)

    def to_paste(self, suggestions: Sequence[Suggestion]) -> list[str]:
        return paste.for_package(self.settings, suggestions)

    def repair(self) -> None:
        from wheelmoor.core.repair import command

        self.changed |= command.repair(self.settings, self.renderer)

    def record(self) -> None:
        from wheelmoor.core import record

        for path in self.settings.paths:
            record.refresh(path, self.changed)

    def verify(self) -> None:
        from wheelmoor.core.verify import command

        command.verify(self.settings, self.renderer, is_read_only=True)


def main(argv: Sequence[str] | None = None, kind: type[Steps] = Steps) -> int:
    names, *words = sys.argv[1:] if argv is None else argv
    steps = kind(words)

    def take(name: str) -> int:
        getattr(steps, name)()
        sys.stdout.flush()
        return 0

    for name in names.split(","):
        action = functools.partial(take, name)
        if status := guarded(name, action, steps.renderer, steps.to_paste):
            return status
    return 0
