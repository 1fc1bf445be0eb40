"""Requirements files and a project with no lock: uv resolves them for each target."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.specifiers import SpecifierSet

from wheelmoor.builder.environment.declared import Part
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.graph.package import Resolution
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.inputs.files import Inputs, blaming
from wheelmoor.tools.pins.inputs.reader import Reader, uv_options
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv import resolve, settings
from wheelmoor.tools.pins.uv.resolve import Question
from wheelmoor.tools.pins.uv.run import INTERPRETER, Failed, Uv

_POETRY = "Run `poetry lock`: wheelmoor follows that lock."


class Unlocked(Reader):
    """`options` are uv's. `lock` is the project's, where requirements files add to the project."""

    def __init__(
        self,
        session: Session,
        uv: Uv,
        inputs: Inputs,
        without: Collection[str],
        options: Sequence[str],
        lock: Reader | None = None,
    ) -> None:
        self._session, self._inputs, self._options, self._lock = session, inputs, options, lock
        self._question = Question(uv, files=inputs.files, excludes=[*without], stdin=inputs.stdin)
        self._stated: list[str] = []
        self._advice = ""
        if inputs.project:
            with blaming(inputs.project):
                self._open_project(inputs.project)

    def _open_project(self, file: Path) -> None:
        folder, uv = file.parent, self._question.uv
        document = settings.toml(folder / "pyproject.toml")
        own, poetry = settings.tool(folder, "uv"), settings.tool(folder, "poetry")
        if "source" in poetry or ("dependencies" in poetry and "build-system" not in document):
            raise WheelmoorError(
                f"{file} has Poetry's indexes or requirements, which uv does not read. {_POETRY}"
            )
        self._advice = f"\nuv does not read Poetry's own tables. {_POETRY}" if poetry else ""

        has_setup = any((folder / name).is_file() for name in ("setup.py", "setup.cfg"))
        is_buildable = "build-system" in document or has_setup
        is_temporary = self._session.is_scratch(folder)
        editable = []
        if own.get("package", is_buildable) and not is_temporary:
            self.root = Path(os.path.normpath(folder))
            editable = [self.root]
        elif "project" not in document and "workspace" in own:
            editable = list(map(Path, uv.run("workspace", "list", "--paths").splitlines()))
        stated = folder / "pyproject.toml" if "project" in document else file
        self._stated = [str(stated)] if "project" in document or self.root else []
        self._question = replace(self._question, lines=list(map(_editable_line, editable)))

        self.requires_python = SpecifierSet(document.get("project", {}).get("requires-python", ""))
        shared = settings.tool(self._session.workspace(uv), "uv")
        limits = shared.get("environments", [])
        self.environments = [limits] if isinstance(limits, str) else limits

    def _asking(self, parts: Sequence[Part]) -> Question:
        if parts and not self._inputs.project:
            raise UsageError(
                "requirements files have no extras or groups. Leave those options out."
            )
        return replace(self._question, options=[*self._stated, *uv_options(parts)])

    def solve(
        self, target: Target, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> Resolution:
        question = self._asking(parts)
        question = replace(question, options=[*question.options, *self._options])
        locked = self._lock.solve(target, parts, {}).packages if self._lock else {}
        held = [f"{p.name}=={p.version}" for p in locked.values() if p.version]
        question = replace(question, constraints=held)
        try:
            found = resolve.resolve(self._session, question, target, preferred)
        except Failed as error:
            raise type(error)(f"{error}{self._advice}") from None
        if self._inputs.has_hashes or self._inputs.must_have_hashes:
            self._try_hashes(target)
        # The constraints hold only the versions. The files and commits must be the lock's too.
        packages = {name: locked.get(name, package) for name, package in found.packages.items()}
        return _without_virtual(replace(found, packages=packages))

    def needs(self, target: Target, parts: Sequence[Part], whole: Resolution) -> set[str]:
        return set(resolve.notes(self._session, self._asking(parts), target, whole.packages))

    def _try_hashes(self, target: Target) -> None:
        """Only uv's installer insists on hashes, and checks those of direct links."""
        files = [f"--requirements={file}" for file in self._inputs.files]
        if self._inputs.must_have_hashes:
            files.append("--require-hashes")
        self._question.uv.run(
            *("pip", "install", "--dry-run", f"--target={self._session.folder()}", *files),
            *(INTERPRETER, *target.uv_options),
            stdin=self._inputs.stdin,
        )


def _editable_line(folder: Path) -> str:
    """uv takes a `#` in a URL for the start of a fragment even if it is escaped."""
    way = os.path.relpath(folder)
    return f"-e ./{way}" if re.fullmatch(r"[\w./-]+", way) else f"-e {folder.as_uri()}"


def _without_virtual(found: Resolution) -> Resolution:
    """A workspace member that is no package brings only its requirements."""
    packages = {
        name: package
        for name, package in found.packages.items()
        if package.kind != "local" or settings.tool(Path(package.location), "uv").get("package", 1)
    }
    return replace(found, packages=packages)
