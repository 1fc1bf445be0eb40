"""The repair that starts by itself, once a venv's site-packages has changed.

It prints at most one line, and whatever goes wrong, the program that started it goes on.
"""

import contextlib
import io
import os
import shlex
import sys

from wheelmoor.tools.shell import changes
from wheelmoor.tools.venv import environment, messages, needs, settings, state
from wheelmoor.tools.venv.environment import Venv


def main(root: str) -> int:
    try:
        line = _look_at(root)
    except Exception as error:
        line = _failed(root, error)
    if line:
        print(f"wheelmoor: {line}", file=sys.stderr)
    return 0


def _look_at(root: str) -> str | None:
    store, venv = settings.built_in(), environment.at(root)
    if not venv or venv.root.is_relative_to(store.store) or not venv.is_on(store.store):
        return None
    # uv starts the venv's Python while it holds the venv's lock, for example for a build. If we
    # waited for that lock, uv and this process would wait for each other for ever.
    with environment.holding(venv, waits_for_uv=False) as is_held:
        if not is_held or state.is_seen(venv):
            return None
        failure = repair(venv, store)
        news = changes.note(venv)
        state.mark_seen(venv)
    return failure or (None if os.environ.get("WHEELMOOR_QUIET") else news)


def repair(venv: Venv, store: settings.Store) -> str | None:
    """Repairs the venv if it needs that, and returns a one-line error message or None.

    The caller must hold the venv's lock.
    """
    if sys.platform != "linux":
        return None
    if needs.is_repair_needed(venv, store):
        return _repair_fully(venv, store) or _add_python_gc_root(venv, store)
    state.home(venv).mkdir(exist_ok=True)
    if failure := _add_python_gc_root(venv, store):
        return failure  # The next install tries again.
    packages = list(map(state.stamp, state.records(venv)))
    state.save(venv, "state.json", state.load(venv, "state.json") | {"packages": packages})
    return None


def _add_python_gc_root(venv: Venv, store: settings.Store) -> str | None:
    """Protects the venv's Python from garbage collection, and returns an error message or None.

    If state.json lists packages, there is nothing to do: they are recorded only after the
    garbage-collector roots have been made.
    """
    if "packages" in state.load(venv, "state.json"):
        return None
    from wheelmoor.tools.venv import roots  # Slow to import, and needed once.

    unrooted = roots.keep(
        state.home(venv) / "roots", store.store, [str(venv.python)], remove_others=False
    )
    return messages.unrooted(unrooted) if unrooted else None


def _repair_fully(venv: Venv, store: settings.Store) -> str | None:
    from wheelmoor.core.errors import WheelmoorError
    from wheelmoor.tools.venv import command  # Slow to import, and a pure wheel does without.

    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            command.repair_held(venv, store, settings.merged())
    except messages.NoRoom:
        raise  # The venv does not count as seen, so the next start tries again.
    except WheelmoorError as error:
        return _failed(str(venv.root), error)
    return None


def _failed(root: str, error: Exception) -> str:
    problem = str(error).partition("\n")[0].rstrip(".")
    return f"{problem}. For more, run `wheelmoor venv {shlex.quote(os.path.realpath(root))}`."
