"""Every setting, once: its name here, its option at a prompt, and its attribute in a Nix build."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import argparse

    from _typeshed import DataclassInstance

_Kind = TypeVar("_Kind", bound="DataclassInstance")


@dataclass(frozen=True)
class Option:
    usage: str
    """As in `--exclude GLOB`."""
    summary: str
    attribute: str = ""
    """The Nix attribute that sets the option.

    If there is none, a derivation passes the flag in `wheelRepairFlags` or `pythonVerifyFlags`.
    """
    name: str = ""
    """The name of its field. `options_of` fills it in."""

    def __str__(self) -> str:
        return self.flag

    @property
    def flag(self) -> str:
        return self.usage.split()[0]


def many(usage: str, summary: str, attribute: str = "") -> Any:
    """A setting that is a list."""
    return field(default=(), metadata={"option": Option(usage, summary, attribute)})


def one(default: object, usage: str, summary: str, attribute: str = "") -> Any:
    return field(default=default, metadata={"option": Option(usage, summary, attribute)})


@dataclass(frozen=True)
class Settings:
    """What the user, or a hook, says about one package. See docs/repair.md and docs/checks.md."""

    # Where the package is.
    paths: Sequence[str] = ()
    """The directories and files to repair."""
    is_part: bool = False
    """Whether `paths` cover only a part of the package. A glob is then allowed to match no file."""
    prefix: str = one("", "--prefix DIR", "the folder that the package is installed in")
    site: str = one("", "--site DIR", "the package's own site-packages")
    python: str = one(sys.executable, "--python EXE", "the package's interpreter")
    jobs: int = one(
        os.cpu_count() or 1,
        "--jobs N",
        "how many processes to run at once (default: one for each core)",
        "NIX_BUILD_CORES",
    )
    json: bool = one(False, "--json", "print the result as JSON")

    # Repairing.
    libraries: Sequence[str] = many("--lib DIR", "look for libraries below DIR", "wheelRepairLibs")
    allow_missing: Sequence[str] = many(
        "--allow-missing [FILE=]GLOB",
        "libraries that may be absent, for all files or only for those that match FILE",
        "wheelRepairAllowMissing",
    )
    exclude: Sequence[str] = many(
        "--exclude GLOB", "files to neither repair nor check", "wheelRepairExclude"
    )
    dlopen: Sequence[str] = many(
        "--dlopen FILE=NAME",
        "the files that match FILE open the library NAME at run time",
        "wheelRepairDlopen",
    )
    keep_execstack: Sequence[str] = many(
        "--keep-execstack GLOB",
        "libraries that may keep an executable stack",
        "wheelRepairKeepExecStack",
    )
    force_edit: Sequence[str] = many(
        "--force-edit GLOB",
        "files to edit although they have data, such as a signature, at their end",
        "wheelRepairForceEdit",
    )
    append_rpath: Sequence[str] = many(
        "--append-rpath DIR", "add DIR to every file's search path", "wheelRepairAppendRpaths"
    )
    trust: Sequence[str] = many(
        "--trust DIR", "accept the existing search path entries that lie below DIR"
    )
    libc: str | None = one(None, "--libc DIR", "the directory of glibc's libraries")
    interpreter: str | None = one(
        None, "--interpreter FILE", "the dynamic loader that programs are to use"
    )
    driver_dir: str | None = one(None, "--driver-dir DIR", "where the GPU driver is at run time")
    patchelf: str = one(
        "patchelf", "--patchelf EXE", "the patchelf to use (default: the one on PATH)"
    )
    use_patchelf: bool = one(
        False, "--use-patchelf", "write every file with patchelf", "wheelRepairUsePatchelf"
    )
    dry_run: bool = one(False, "--dry-run", "show what would change, and change nothing")
    audit: bool = one(False, "--audit", "afterwards, run `wheelmoor audit --alone`")
    alone: bool = one(
        False,
        "--alone",
        "require each library to load by itself, not only through a file that links it",
    )

    # Verifying.
    modules: Sequence[str] = many(
        "MODULE", "the modules to import (default: all top-level ones)", "pythonImportsCheck"
    )
    dependencies: Sequence[str] = many("--path DIR", "a runtime dependency's site-packages")
    extensions: bool = one(
        False, "--extensions", "import every extension module too", "pythonVerifyExtensions"
    )
    skip_extensions: Sequence[str] = many(
        "--skip-extension GLOB",
        "native files or commands whose failure does not count",
        "pythonVerifySkipExtensions",
    )
    scripts: Sequence[str] = many(
        "--script FILE", "a Python file to run as a further check", "pythonVerifyScripts"
    )
    relax: Sequence[str] = many(
        "--relax NAME", "ignore the version bound of this requirement", "pythonVerifyRelaxDeps"
    )
    ignore_requirements: Sequence[str] = many(
        "--ignore-requirement NAME",
        "a requirement that need not be installed",
        "pythonVerifyIgnoreDeps",
    )
    store_only: bool = one(
        False,
        "--store-only",
        "fail if a library from outside the Nix store is loaded",
        "pythonVerifyStoreOnly",
    )
    store: str = one("/nix/store", "--store DIR", "the Nix store (default: /nix/store)")
    allow_mapped: Sequence[str] = many(
        "--allow-mapped GLOB", "a library that may be loaded from outside the Nix store"
    )
    environment: Sequence[str] = many("--env NAME=VALUE", "set a variable while the checks run")
    shallow: bool = one(False, "--shallow", "do not examine native files and commands")
    timeout: float = one(
        300.0,
        "--timeout SECONDS",
        "the time limit for each import or script",
        "pythonVerifyTimeout",
    )


def options_of(kind: type["DataclassInstance"]) -> dict[str, Option]:
    return {f.name: replace(f.metadata["option"], name=f.name) for f in fields(kind) if f.metadata}


OPTIONS = options_of(Settings)

# The settings that each command takes as options.
_FOR_ELF = ("libc", "allow_missing", "keep_execstack", "exclude", "trust", "json")
AUDIT = (*_FOR_ELF, "alone")
REPAIR = (
    *_FOR_ELF,
    *("libraries", "interpreter", "append_rpath", "driver_dir", "dlopen", "force_edit"),
    *("use_patchelf", "patchelf", "jobs", "dry_run", "audit"),
)
VERIFY = (
    *("modules", "site", "dependencies", "prefix", "python", "extensions", "skip_extensions"),
    *("scripts", "store_only", "store", "allow_mapped", "relax", "ignore_requirements"),
    *("environment", "shallow", "allow_missing", "exclude", "dlopen", "timeout", "jobs", "json"),
)


def add_options(
    parser: "argparse.ArgumentParser",
    names: Iterable[str],
    start: "DataclassInstance" = Settings(),
) -> None:
    """Have the parser store these settings under their names. Lists add to those in `start`."""
    options = options_of(type(start))
    for name in names:
        default = getattr(start, name)
        flag, _, value = options[name].usage.partition(" ")
        how: dict[str, Any] = {"default": default, "help": options[name].summary}
        if isinstance(default, tuple | list):
            how["default"] = list(default)
        if not flag.startswith("-"):
            parser.add_argument(name, nargs="*", action="extend", metavar=flag, **how)
        elif isinstance(default, bool):
            parser.add_argument(flag, dest=name, action="store_true", **how)
        elif isinstance(default, tuple | list):
            parser.add_argument(flag, dest=name, action="append", metavar=value, **how)
        else:
            kind = str if default is None else type(default)
            parser.add_argument(flag, dest=name, type=kind, metavar=value, **how)
        if name == "shallow":
            parser.add_argument(
                "--deep", dest=name, action="store_false", help="examine them (the default)"
            )


def parsed(arguments: "argparse.Namespace", kind: type[_Kind]) -> _Kind:
    names = {f.name for f in fields(kind)}
    return kind(**{name: value for name, value in vars(arguments).items() if name in names})
