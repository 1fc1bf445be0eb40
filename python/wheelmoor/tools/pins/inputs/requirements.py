"""Requirements files and a project with no lock: uv resolves them for each target."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from wheelmoor.builder.pin.declared import BASE, Declared
from wheelmoor.builder.pin.pyproject import Part, Pyproject
from wheelmoor.builder.pin.requirements import project
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.file.records import Records
from wheelmoor.tools.pins.graph.package import Chosen
from wheelmoor.tools.pins.graph.targets import Target
from wheelmoor.tools.pins.inputs.files import Inputs
from wheelmoor.tools.pins.inputs.reader import Reader, uv_options
from wheelmoor.tools.pins.uv import resolve, settings
from wheelmoor.tools.pins.uv.resolve import Question
from wheelmoor.tools.pins.uv.run import INTERPRETER, Failed, Uv

_POETRY = "Run `poetry lock`: wheelmoor follows that lock."


class Unlocked(Reader):
    """`options` are uv's. `lock` is the project's, where requirements files add to the project."""

    def __init__(
        self,
        records: Records,
        uv: Uv,
        given: Inputs,
        declared: Declared,
        options: Sequence[str],
        lock: Reader | None = None,
    ) -> None:
        self._records, self._session = records, records.session
        self._uv, self._given, self._declared = uv, given, declared
        self._options, self._lock, self.without = options, lock, declared.without
        self._editable: list[Path] = []
        self._stated: list[str] = []
        self._advice = ""
        if given.project and declared.project:
            self._open_project(given.project, declared.project)

    def _open_project(self, file: Path, own: Pyproject) -> None:
        """`file` is what uv is given: a copy, if the user's file has another name."""
        poetry = own.tool("poetry")
        if "source" in poetry or ("dependencies" in poetry and "build-system" not in own.document):
            raise WheelmoorError(
                f"{file} has Poetry's indexes or requirements, which uv does not read. {_POETRY}"
            )
        self._advice = f"\nuv does not read Poetry's own tables. {_POETRY}" if poetry else ""
        if own.poetry_groups:
            self._session.warn(f"warning: Poetry's groups are passed over. {_POETRY}")
        if own.is_package and not self._given.renamed:
            self._editable = [own.folder]
        elif "project" not in own.document:
            self._editable = [member.folder for member in own.members()]
        if "project" in own.document:
            self._stated = [str(file.with_name("pyproject.toml"))]
        elif own.is_package:
            self._stated = [str(file)]
        self.requires_python = own.requires_python
        limits = settings.tool(self._declared.root, "uv").get("environments", [])
        self.environments = [limits] if isinstance(limits, str) else limits

    def choose(
        self, target: Target, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> Chosen:
        locked = (
            self._lock.choose(target, list(filter(self._is_uvs, parts)), {}) if self._lock else {}
        )
        question = replace(
            self._question(parts),
            constraints=[f"{p.name}=={p.version}" for p in locked.values() if p.version],
        )
        lists = [self._declared.listed(part) for part in (BASE, *parts)]
        hashes: dict[str, set[str]] = {}
        for item, allowed in (pair for listed in lists for pair in listed.hashes):
            if target.needs(item):
                hashes.setdefault(project(item), set()).update(allowed)
        packages = self._resolve(question, target, preferred, hashes)
        own = self._declared.project
        if own and own.name in packages and packages[own.name].kind != "local":
            # Something requires the project by its name, though uv would not install it unasked.
            question = replace(question, lines=[*question.lines, _editable_line(own.folder)])
            packages = self._resolve(question, target, preferred, hashes)
        self._records.require_hashes(packages, hashes, "the requirements")
        self._try_hashes(target)
        # The constraints hold only the versions. The files and commits must be the lock's too.
        return {
            name: locked.get(name, package)
            for name, package in packages.items()
            if not package.is_folder
            or settings.tool(Path(package.location), "uv").get("package", 1)
        }

    def _is_uvs(self, part: Part) -> bool:
        """False for a group that only a requirements file or another tool's table has."""
        declared, (kind, name) = self._declared, part
        if kind == "extras" or (declared.project and name in declared.project.groups):
            return True
        return not (declared.group_files(name) or name in declared.tool_groups)

    def _question(self, parts: Sequence[Part]) -> Question:
        declared, for_uv = self._declared, list(filter(self._is_uvs, parts))
        if for_uv and not declared.project:
            kind, name = for_uv[0]
            raise UsageError(
                f"requirements files have no {kind[:-1]} {name}. Leave that option out"
                + (f", or write requirements-{name}.txt." if kind == "groups" else ".")
            )
        files, lines = list(self._given.files), list(map(_editable_line, self._editable))
        for name in (name for kind, name in parts if kind == "groups"):
            files += map(str, declared.group_files(name))
            lines += declared.tool_groups.get(name, ())
        return Question(
            self._uv,
            lines=lines,
            files=files,
            options=[*self._stated, *uv_options(for_uv), *self._options],
            excludes=sorted(self.without),
            stdin=self._given.stdin,
        )

    def _resolve(
        self,
        question: Question,
        target: Target,
        preferred: Mapping[str, Record],
        hashes: Mapping[str, set[str]],
    ) -> Chosen:
        try:
            return resolve.resolve(self._session, question, target, preferred, hashes)
        except Failed as error:
            raise type(error)(f"{error}{self._advice}") from None

    def _try_hashes(self, target: Target) -> None:
        """Only uv's installer insists on hashes, and checks those of direct links."""
        listed = self._declared.listed(BASE)
        options = [line.strip() for lines in listed.options.values() for line in lines]
        insisting = ["--require-hashes"] if "--require-hashes" in options else []
        if insisting or listed.hashes:
            self._uv.run(
                *("pip", "install", "--dry-run", f"--target={self._session.folder()}", *insisting),
                *(f"--requirements={file}" for file in self._given.files),
                *(INTERPRETER, *target.uv_options),
                stdin=self._given.stdin,
            )


def _editable_line(folder: Path) -> str:
    """uv takes a `#` in a URL for the start of a fragment even if it is escaped."""
    way = os.path.relpath(folder)
    return f"-e ./{way}" if re.fullmatch(r"[\w./-]+", way) else f"-e {folder.as_uri()}"
