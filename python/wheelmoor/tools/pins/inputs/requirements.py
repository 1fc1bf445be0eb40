"""Requirements files and a project with no lock: uv resolves them for each target."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from wheelmoor.builder.pin.declared import BASE, Declared
from wheelmoor.builder.pin.pyproject import Part, Pyproject
from wheelmoor.builder.pin.requirements import package_name
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.file.records import Recorder
from wheelmoor.tools.pins.graph.package import PackagesByName
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.inputs.given_files import GivenFiles
from wheelmoor.tools.pins.inputs.selector import Selector, uv_options
from wheelmoor.tools.pins.uv import resolve, settings
from wheelmoor.tools.pins.uv.resolve import CompileRequest
from wheelmoor.tools.pins.uv.run import INTERPRETER, Uv, UvError

_POETRY = "Run `poetry lock`: wheelmoor follows that lock."


class ResolvingSelector(Selector):
    """`options` are for uv. `lock` selects from the project's lock, if files add to that."""

    def __init__(
        self,
        recorder: Recorder,
        uv: Uv,
        given: GivenFiles,
        declared: Declared,
        options: Sequence[str],
        lock: Selector | None = None,
    ) -> None:
        self._recorder, self._session = recorder, recorder.session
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
        self, target: PinTarget, parts: Sequence[Part], preferred: Mapping[str, Record]
    ) -> PackagesByName:
        locked: PackagesByName = {}
        if self._lock:
            locked = self._lock.choose(target, list(filter(self._uv_knows, parts)), {})
        request = replace(
            self._compile_request(parts),
            constraints=[f"{p.name}=={p.version}" for p in locked.values() if p.version],
        )
        hashes: dict[str, set[str]] = {}
        for part in (BASE, *parts):
            for item, allowed in self._declared.listed(part).hashes:
                if target.needs(item):
                    hashes.setdefault(package_name(item), set()).update(allowed)
        packages = self._resolve(request, target, preferred, hashes)
        own = self._declared.project
        if own and own.name in packages and packages[own.name].kind != "local":
            # Something requires the project by its name, though uv would not install it unasked.
            request = replace(request, lines=[*request.lines, _editable_line(own.folder)])
            packages = self._resolve(request, target, preferred, hashes)
        self._recorder.require_hashes(packages, hashes, "the requirements")
        self._try_hashes(target)
        # The constraints hold only the versions. The files and commits must be the lock's too.
        return {
            name: locked.get(name, package)
            for name, package in packages.items()
            if not package.is_folder
            or settings.tool(Path(package.location), "uv").get("package", True)
        }

    def _uv_knows(self, part: Part) -> bool:
        """False for a group that only a requirements file or another tool's table has."""
        declared = self._declared
        kind, name = part
        if kind == "extras" or (declared.project and name in declared.project.groups):
            return True
        return not (declared.group_files(name) or name in declared.tool_groups)

    def _compile_request(self, parts: Sequence[Part]) -> CompileRequest:
        declared, for_uv = self._declared, list(filter(self._uv_knows, parts))
        if for_uv and not declared.project:
            part = for_uv[0]
            raise UsageError(
                f"requirements files have no {part.noun} {part.name}. Leave that option out"
                + (f", or write requirements-{part.name}.txt." if part.kind == "groups" else ".")
            )
        files, lines = list(self._given.files), list(map(_editable_line, self._editable))
        for kind, name in parts:
            if kind == "groups":
                files += map(str, declared.group_files(name))
                lines += declared.tool_groups.get(name, ())
        return CompileRequest(
            self._uv,
            lines=lines,
            files=files,
            options=[*self._stated, *uv_options(for_uv), *self._options],
            excludes=sorted(self.without),
            stdin=self._given.stdin,
        )

    def _resolve(
        self,
        request: CompileRequest,
        target: PinTarget,
        preferred: Mapping[str, Record],
        hashes: Mapping[str, set[str]],
    ) -> PackagesByName:
        try:
            return resolve.resolve(self._session, request, target, preferred, hashes)
        except UvError as error:
            raise type(error)(f"{error}{self._advice}") from None

    def _try_hashes(self, target: PinTarget) -> None:
        """Has uv pretend to install: `uv pip compile` checks neither hashes nor their presence."""
        listed = self._declared.listed(BASE)
        options = [line.strip() for lines in listed.options.values() for line in lines]
        insisting = ["--require-hashes"] if "--require-hashes" in options else []
        if insisting or listed.hashes:
            self._uv.run(
                *(
                    "pip",
                    "install",
                    "--dry-run",
                    f"--target={self._session.new_folder()}",
                    *insisting,
                ),
                *(f"--requirements={file}" for file in self._given.files),
                *(INTERPRETER, *target.uv_options),
                stdin=self._given.stdin,
            )


def _editable_line(folder: Path) -> str:
    """uv takes a `#` in a URL for the start of a fragment even if it is escaped."""
    path = os.path.relpath(folder)
    return f"-e ./{path}" if re.fullmatch(r"[\w./-]+", path) else f"-e {folder.as_uri()}"
