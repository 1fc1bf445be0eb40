"""Asks uv what it would install on a target.

It takes two answers of `uv pip compile`: its pylock.toml has the files, and its requirements.txt
has the indexes. The second comes from uv's cache.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import tomli
from packaging.version import Version

from wheelmoor.builder.pin.documents import Table
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.file.pinfile import Record
from wheelmoor.tools.pins.graph.package import PackagesByName, ResolvedPackage
from wheelmoor.tools.pins.graph.targets import PinTarget
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv import annotations, output
from wheelmoor.tools.pins.uv.annotations import AnnotatedLine
from wheelmoor.tools.pins.uv.run import COMPILE, Uv, UvError

ONLY_WHEELS = "--only-binary=:all:"
_ANNOTATED = (
    *("--format=requirements.txt", "--no-strip-extras"),
    *("--annotate", "--annotation-style=split", "--emit-index-annotation"),
)


@dataclass(frozen=True)
class CompileRequest:
    """The input of one `uv pip compile`, apart from its target and its output."""

    uv: Uv
    lines: Sequence[str] = ()
    """Requirements of our own."""
    files: Sequence[str] = ()
    """The user's requirements files."""
    options: Sequence[str] = ()
    constraints: Sequence[str] = ()
    overrides: Sequence[str] = ()
    excludes: Sequence[str] = ()
    stdin: bytes = b""


def resolve(
    session: Session,
    request: CompileRequest,
    target: PinTarget,
    preferred: Mapping[str, Record],
    hashes: Mapping[str, set[str]] | None = None,
) -> PackagesByName:
    """uv's choice, with the `preferred` records' versions where they fit. Raises UvError.

    `hashes` are those that the user's files allow for some of the packages.
    """
    # uv can't be told of a free-threaded Python, but it can list the wheels for all.
    if target.free_threaded:
        scope = [f"--python-version={target.full_version}", "--universal"]
    else:
        scope = [*target.uv_options, "--no-universal"]
    lock, folder = _pylock(session, request, scope, preferred)
    packages = output.packages_for(lock, folder, target)
    entries = {(entry["name"], entry.get("version")): entry for entry in lock.get("packages", ())}
    for name, allowed in (hashes or {}).items():
        package = packages.get(name)
        if package and package.hashes.get("sha256") not in (None, *allowed):
            packages[name] = _allowed(
                package, entries[name, package.version or None], folder, allowed, target
            )
    for name, line in _with_indexes(session, request, target, packages).items():
        if packages[name].kind != "local":
            packages[name] = replace(packages[name], index=line.index)
    return packages


def listing(
    session: Session, uv: Uv, lines: Sequence[str], python: str, *options: str
) -> list[dict[str, ResolvedPackage]]:
    """For each release that uv takes for `python` or a later one, its files for all systems."""
    options += ("--no-deps", "--fork-strategy=requires-python")
    scope = ("--universal", f"--python-version={python}")
    lock, folder = _pylock(session, CompileRequest(uv, lines, options=options), scope, {})
    return [output.files_of(entry, folder) for entry in lock.get("packages", ())]


def wheels_for(
    session: Session, uv: Uv, lines: Sequence[str], target: PinTarget
) -> dict[str, ResolvedPackage]:
    """The releases' wheels for one target, by file name."""
    request = CompileRequest(uv, lines, options=("--no-deps", ONLY_WHEELS))
    lock, folder = _pylock(session, request, [*target.uv_options, "--no-universal"], {})
    listed = (output.files_of(entry, folder) for entry in lock.get("packages", ()))
    return {filename: file for files in listed for filename, file in files.items()}


def index_of(session: Session, uv: Uv, wheel: ResolvedPackage, python: str) -> str | None:
    """The index that uv takes the wheel's release from."""
    quiet = replace(uv, warn=lambda _: None)
    request = CompileRequest(
        quiet, [f"{wheel.name}=={wheel.version}"], options=["--no-deps", ONLY_WHEELS]
    )
    scope = ["--universal", f"--python-version={python}"]
    return _lines(session, request, scope, {wheel.name: wheel})[wheel.name].index


def _with_indexes(
    session: Session, request: CompileRequest, target: PinTarget, packages: PackagesByName
) -> dict[str, AnnotatedLine]:
    """uv's annotated line for each of the packages, which it has chosen for the same request."""
    scope = [*target.uv_options, "--no-universal"]
    commits = [package for package in packages.values() if package.kind == "git"]
    if commits:
        # A branch may have moved on. Only an override holds uv to the commit, and it must repeat
        # the extras that are asked for.
        try:
            loose = _lines(session, request, scope, packages)
        except UvError:
            loose = {}
        links = [
            p.link(session.logins, loose[p.name].extras if p.name in loose else ()) for p in commits
        ]
        request = replace(request, overrides=links)
    versions = [f"{p.name}=={Version(p.version).public}" for p in packages.values() if p.version]
    request = replace(request, constraints=[*request.constraints, *versions])
    return _lines(session, request, scope, packages)


def _lines(
    session: Session,
    request: CompileRequest,
    scope: Sequence[str],
    packages: Mapping[str, ResolvedPackage],
) -> dict[str, AnnotatedLine]:
    options = [option for option in request.options if not option.startswith("--refresh")]
    request = replace(request, options=options)
    start = [f"{p.name}=={p.version}" for p in packages.values() if p.version]
    file = session.new_folder() / "requirements.txt"
    file.write_text("\n".join(start))
    arguments = [*scope, *_ANNOTATED, f"--output-file={file}"]
    try:
        text = _compile(session, request, [*arguments, "--offline"])
    except UvError:  # Not all that uv fetches may be cached.
        text = _compile(session, request, arguments)
    session.logins.learn(text)
    found = {annotations.named(line.requirement): line for line in annotations.read(text)}
    return {name: found[name] for name in packages if name in found}


def _allowed(
    package: ResolvedPackage, entry: Table, folder: Path, hashes: set[str], target: PinTarget
) -> ResolvedPackage:
    """Another file of the release that fits, and has a hash that the user's files allow."""
    files = output.files_of(entry, folder)
    allowed = {name: f for name, f in files.items() if f.hashes.get("sha256") in hashes}
    if fitting := output.best_file(allowed, target):
        return fitting
    raise WheelmoorError(
        f"{package.filename} has sha256 {package.hashes['sha256']}, which the requirements do not "
        "allow. Nothing was written. If they have hashes for some platforms only, name those with "
        "--system and --python. Otherwise find out why they differ before you trust either."
    )


def _pylock(
    session: Session, request: CompileRequest, scope: Sequence[str], preferred: Mapping[str, Record]
) -> tuple[Table, Path]:
    """uv's pylock.toml, and the folder that its paths start from."""
    # uv keeps the versions and commits that it finds in its output file.
    lines = ['lock-version = "1.0"', 'created-by = "wheelmoor"']
    for name, record in preferred.items():
        lines += ["[[packages]]", f"name = {json.dumps(name)}"]
        lines += [f"version = {json.dumps(record['version'])}"]
        if record.get("kind") == "git":
            vcs = {"type": "git", "url": record["url"], "commit-id": record["rev"]}
            vcs |= {"requested-revision": record["ref"]} if "ref" in record else {}
            lines += [f"vcs.{key} = {json.dumps(value)}" for key, value in vcs.items()]
    file = session.new_folder() / "pylock.toml"
    if preferred:
        file.write_text("\n".join(lines))
    _compile(session, request, [*scope, "--format=pylock.toml", f"--output-file={file}"])
    return tomli.loads(file.read_text("utf-8")), file.parent


def _compile(session: Session, request: CompileRequest, arguments: Sequence[str]) -> str:
    folder = session.new_folder()
    (folder / "lines").write_text("\n".join(request.lines), "utf-8")
    words = [str(folder / "lines")]
    for option, variable, lines in (
        ("constraints", "UV_CONSTRAINT", request.constraints),
        ("overrides", "UV_OVERRIDE", request.overrides),
        ("excludes", "UV_EXCLUDE", request.excludes),
    ):
        if lines:
            (folder / option).write_text("\n".join(lines), "utf-8")
            # The option takes the variable's place, so it must name the user's files too.
            users = request.uv.environment.get(variable, "").split()
            words += [f"--{option}={file}" for file in (*users, folder / option)]
    command = [*COMPILE, *words, *request.files, *request.options, *arguments]
    return request.uv.run(*command, stdin=request.stdin)
