"""Lists the files that a project's pin was made from, each with its fingerprint."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from wheelmoor.tools.pins import fingerprint
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.fingerprint import Kind
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.inputs.files import LOCKS, Inputs, blaming
from wheelmoor.tools.pins.uv import settings

Listed = tuple[Path, Kind]
_INCLUDE = re.compile(
    r"^\s*(?:-r|-c|--requirement|--constraint)[ \t=]*(.+?)\s*(?:\s#.*)?$", re.MULTILINE
)
_SETUP_FILES: dict[str, Kind] = {"setup.py": "lines", "setup.cfg": "setup.cfg"}
_USUAL_LISTS = ("*requirements*.txt", "*requirements*.in", "requirements/*.txt")


def fingerprints(
    given: Inputs, lock: Path | None, workspace: Path, projects: Iterable[Path], pin_folder: Path
) -> dict[str, Record]:
    """By path from the pin's folder. `projects` are the folders of all local projects.

    uv takes its settings from `workspace`, also for requirements files.
    """
    files: dict[Path, Kind] = {}
    for folder in projects:
        with blaming(folder / "pyproject.toml"):
            files.update(_of_project(folder))
    for file in given.files:
        files.update(_with_includes(Path(file), set()))
    if given.renamed:
        files[given.renamed] = "pyproject"
    if lock:
        files[lock] = "lock"
    elif given.project and not given.renamed:
        files |= {given.project.with_name(name): "absent" for name in LOCKS}
    folder = given.renamed.parent if given.renamed else workspace
    files[folder / "uv.toml"] = "toml" if (folder / "uv.toml").is_file() else "absent"
    if not given.renamed and settings.tool(folder, "uv"):
        files[folder / "pyproject.toml"] = "pyproject"

    found = {}
    for path, kind in files.items():
        # A flake never sees a file that git ignores.
        if kind in ("absent", "pyproject") or not _is_ignored(path):
            with blaming(path):
                found[relative(path, pin_folder)] = fingerprint.of(path, kind)
    return found


def relative(path: Path, folder: Path) -> str:
    """The way from the folder to the path, which may itself be a link."""
    return os.path.relpath(path.absolute().parent.resolve() / path.name, folder.resolve())


def has_dynamic_requirements(folder: Path) -> bool:
    """Whether the folder has a project whose requirements only its back end can tell."""
    document = settings.toml(folder / "pyproject.toml")
    if "project" not in document:
        return "build-system" in document or any((folder / name).is_file() for name in _SETUP_FILES)
    with blaming(folder / "pyproject.toml"):
        dynamic = set(document["project"].get("dynamic", ()))
    return bool(dynamic & {"dependencies", "optional-dependencies"})


def _of_project(folder: Path) -> Iterator[Listed]:
    document = settings.toml(folder / "pyproject.toml")
    if (folder / "pyproject.toml").is_file():
        yield folder / "pyproject.toml", "pyproject"
    if not has_dynamic_requirements(folder):
        return
    # The back end finds the requirements, and only its code knows where.
    # These are the usual places.
    said = [str(document.get("tool", {}).get(tool, "")) for tool in ("hatch", "setuptools")]
    for name, kind in _SETUP_FILES.items():
        if (folder / name).is_file():
            yield folder / name, kind
            said.append((folder / name).read_text(errors="replace"))
    text = "\n".join(said)
    names = set(re.findall(r"[\w./-]+\.(?:txt|in)\b", text))
    lists = {folder / name for name in names if "req" in name.lower() or "dep" in name.lower()}
    if "requirements" in text:
        lists.update(*(folder.glob(pattern) for pattern in _USUAL_LISTS))
    for file in sorted(lists):
        yield from _with_includes(file, set())


def _with_includes(file: Path, seen: set[Path]) -> Iterator[Listed]:
    if file.resolve() in seen or not file.is_file():
        return
    seen.add(file.resolve())
    settings.refuse_large(file)
    yield file, "lines"
    # UTF-16 holds ASCII with a zero byte beside each character.
    text = file.read_bytes().replace(b"\0", b"").decode(errors="ignore").removeprefix("\ufeff")
    for name in _INCLUDE.findall(text):
        yield from _with_includes(file.parent / urls.expand(name).strip("\"'"), seen)


def _is_ignored(path: Path) -> bool:
    if not shutil.which("git"):
        return False
    command = ["git", "-C", str(path.parent), "check-ignore", "--quiet", "--", path.name]
    return subprocess.run(command, capture_output=True).returncode == 0
