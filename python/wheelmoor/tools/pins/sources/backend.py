"""Runs a source's build back end on this machine, as uv would."""

import contextlib
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name
from pyproject_hooks import BackendUnavailable, BuildBackendHookCaller

from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.index import wheel_metadata
from wheelmoor.tools.pins.index.wheel_metadata import Metadata
from wheelmoor.tools.pins.session import Session, UvSetup
from wheelmoor.tools.pins.sources.fetch import SourceTree
from wheelmoor.tools.pins.uv import settings
from wheelmoor.tools.pins.uv.run import INTERPRETER

_BUILD_TOOLS = {"cmake", "cmake3", "gmake", "make", "ninja", "ninja-build", "patchelf", "samu"}


class Backend:
    """One source's back end. Each hook runs at most once, and a failure raises WheelmoorError.

    `setup` is for builds. `name` is the package's, if that is known.
    """

    def __init__(self, session: Session, setup: UvSetup, tree: SourceTree, name: str = "") -> None:
        self._session, self._setup, self.tree, self._name = session, setup, tree, name
        variables = {
            variable: value
            for table in reversed(setup.tables)
            for package, values in table.get("extra-build-variables", {}).items()
            if canonicalize_name(package) == name
            for variable, value in values.items()
        }
        self._uv = setup.uv.with_variables(variables)
        self._venv = Path()
        self._requires: list[str] | None = None
        self._metadata: Metadata | None = None

    def requires(self) -> list[str]:
        """The build requirements that the back end adds to `build-system.requires`."""
        if self._requires is None:
            self._venv = self._session.new_folder()
            self._uv.run("venv", "--no-project", INTERPRETER, str(self._venv))
            extra = settings.extra_build_requirements(self._setup.tables, self._name)
            self._install([*self.tree.build_system["requires"], *extra])
            with self._hooks(self._path_without_build_tools()) as hooks:
                requires = list(hooks.get_requires_for_build_wheel())
                if self.tree.is_checkout:
                    requires += hooks.get_requires_for_build_editable()
            self._requires = requires
        return self._requires

    def metadata(self) -> Metadata:
        """The package's metadata. PEP 517 lets a back end build the whole wheel to give it."""
        if self._metadata is None:
            self._install(self.requires())
            folder = self._session.new_folder()
            with self._hooks(self._path) as hooks:
                name = hooks.prepare_metadata_for_build_wheel(str(folder))
            self._metadata = wheel_metadata.parse((folder / name / "METADATA").read_bytes())
        return self._metadata

    def _install(self, requirements: Sequence[str]) -> None:
        lines = "\n".join([*self._setup.index_lines, *requirements]).encode()
        if requirements:
            self._uv.run("pip", "install", f"--python={self._venv}", "-r", "-", stdin=lines)

    @property
    def _path(self) -> str:
        return self._uv.environment.get("PATH", "")

    def _path_without_build_tools(self) -> str:
        """A back end asks for a wheel of these tools only if it finds none on PATH.

        The pin must not depend on which of them this machine happens to have.
        """
        links = self._session.new_folder()
        for folder in filter(os.path.isdir, self._path.split(os.pathsep)):
            with contextlib.suppress(PermissionError):
                for name in set(os.listdir(folder)) - _BUILD_TOOLS:
                    with contextlib.suppress(FileExistsError):
                        os.symlink(os.path.abspath(f"{folder}/{name}"), links / name)
        return str(links)

    @contextlib.contextmanager
    def _hooks(self, path: str) -> Iterator[BuildBackendHookCaller]:
        """The back end's hooks, which find programs in the venv and then on `path`."""
        variables = self._uv.environment | {"PATH": f"{self._venv}/bin:{path}"}
        variables["PYTHONWARNINGS"] = "ignore"  # They are for the source's authors.

        def run(
            cmd: Sequence[str],
            cwd: str | None = None,
            extra_environ: Mapping[str, str] | None = None,
        ) -> None:
            done = subprocess.run(
                cmd,
                cwd=cwd,
                env={**variables, **(extra_environ or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
            if done.returncode:
                raise _failure(done.stdout)

        system, python = self.tree.build_system, str(self._venv / "bin/python")
        try:
            yield BuildBackendHookCaller(
                str(self.tree.folder), system["build-backend"], system["backend-path"], run, python
            )
        except BackendUnavailable as error:
            raise _failure(error.traceback or str(error)) from None
        except FileNotFoundError:  # The hook ended the process, so nothing wrote its answer.
            raise WheelmoorError("its build back end exited without an answer") from None


def _failure(output: str) -> WheelmoorError:
    """Quotes the end of the output, since the cause is often some way above the last line."""
    *before, last = output.strip().splitlines()[-25:] or ["no message"]
    # Python's own "Traceback" line is left out, or this would read as a crash of wheelmoor's.
    quoted = [f"  | {line}" for line in before if not line.startswith("Traceback")]
    return WheelmoorError("\n".join([f"its build back end failed with `{last}`", *quoted]))
