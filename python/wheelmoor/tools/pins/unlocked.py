"""Requirements files and a project with no lock: uv resolves them for each target."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins import resolve, settings
from wheelmoor.tools.pins.inputs import Inputs, blaming
from wheelmoor.tools.pins.locks import BASE, Part
from wheelmoor.tools.pins.package import Resolution
from wheelmoor.tools.pins.pinfile import Record
from wheelmoor.tools.pins.request import project
from wheelmoor.tools.pins.resolve import Question
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.targets import Target
from wheelmoor.tools.pins.uv import INTERPRETER, Failed, Uv

_POETRY = "Have Poetry write a requirements file with `poetry export`, and give that to -r."


class Unlocked:
    def __init__(
        self,
        session: Session,
        uv: Uv,
        inputs: Inputs,
        parts: Sequence[Part],
        without: Sequence[str],
    ) -> None:
        self._session, self._inputs, self._parts = session, inputs, parts
        self.requires_python = SpecifierSet()
        self.environments: list[str] = []
        self.root: Path | None = None
        """The user's own package, if uv would install it."""
        self._question = Question(uv, files=inputs.files, excludes=without, stdin=inputs.stdin)
        self._stated: list[str] = []
        self._advice = ""
        if inputs.project:
            with blaming(inputs.project):
                self._open_project(inputs.project)
        elif parts:
            raise UsageError(
                "requirements files have no extras or groups. Leave those options out."
            )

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
        self._question = replace(self._question, lines=[f"-e {f.as_uri()}" for f in editable])

        self.requires_python = SpecifierSet(document.get("project", {}).get("requires-python", ""))
        shared = settings.tool(self._session.workspace(uv), "uv")
        _refuse_unheeded_sources(shared)
        limits = shared.get("environments", [])
        self.environments = [limits] if isinstance(limits, str) else limits

    def _asking(self, parts: Sequence[Part]) -> Question:
        options = [f"--{kind[:-1]}={name}" for kind, name in parts if name]
        return replace(self._question, options=[*self._stated, *options])

    def solve(
        self, target: Target, preferred: Mapping[str, Record], options: Sequence[str]
    ) -> Resolution:
        """`options` are uv's. Raises uv.Failed."""
        whole = self._asking(self._parts)
        try:
            question = replace(whole, options=[*whole.options, *options])
            found = resolve.resolve(self._session, question, target, preferred)
        except Failed as error:
            raise type(error)(f"{error}{self._advice}") from None
        if self._inputs.has_hashes or self._inputs.must_have_hashes:
            self._try_hashes(target)
        parts = {
            part: set(resolve.notes(self._session, self._asking([part]), target, found.packages))
            for part in ([BASE, *self._parts] if self._parts else [])
        }
        return _without_virtual(replace(found, parts=parts))

    def _try_hashes(self, target: Target) -> None:
        """Only uv's installer insists on hashes, and checks those of direct links."""
        files = [f"--requirements={file}" for file in self._inputs.files]
        self._question.uv.run(
            *("pip", "install", "--dry-run", f"--target={self._session.folder()}", *files),
            *(INTERPRETER, *target.uv_options),
            *["--require-hashes"] * self._inputs.must_have_hashes,
            stdin=self._inputs.stdin,
        )


def _refuse_unheeded_sources(shared: settings.Table) -> None:
    """Only `uv lock` gives an override its source. We would get a namesake from another index."""
    overridden = {
        project(Requirement(x))
        for x in shared.get("override-dependencies", ())
        if isinstance(x, str)
    }
    if found := overridden & set(map(canonicalize_name, shared.get("sources", ()))):
        raise WheelmoorError(
            f"tool.uv.sources applies to the override of {', '.join(sorted(found))} only in a "
            "lock. Run `uv lock`, and give uv.lock to -r."
        )


def _without_virtual(found: Resolution) -> Resolution:
    """A workspace member that is no package brings only its requirements."""
    packages = {
        name: package
        for name, package in found.packages.items()
        if package.kind != "local" or settings.tool(Path(package.location), "uv").get("package", 1)
    }
    return replace(found, packages=packages)
