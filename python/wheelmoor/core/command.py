"""Runs a command so that an error ends it with a message and a status, not with a traceback."""

import io
import os
import sys
from collections.abc import Callable, Sequence

from wheelmoor.core.errors import Suggestion, WheelmoorError
from wheelmoor.core.renderer import Renderer


def guarded(
    command: str,
    action: Callable[[], int],
    renderer: Renderer = Renderer(),  # noqa: B008
    to_paste: Callable[[Sequence[Suggestion]], list[str]] = lambda _: [],
) -> int:
    """The action's exit status. `to_paste` gives the lines that follow an error's message."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # File names need not be UTF-8.
    try:
        return action()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except WheelmoorError as error:
        sys.stdout.flush()
        advice = to_paste(error.suggestions) if error.suggestions else []
        print(f"wheelmoor {command}: {renderer.error(error)}", *advice, sep="\n", file=sys.stderr)
        return error.exit_status
    except OSError as error:
        print(f"wheelmoor {command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"wheelmoor {command}: interrupted", file=sys.stderr)
        return 130
