"""Every setting, once: its name here, its option at a prompt, and its attribute in a Nix build."""

# ruff: noqa: RUF009 (`_many` and `_one` return a `field`.)

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import argparse


@dataclass(frozen=True)
class Option:
    usage: str
    """As in `--exclude GLOB`."""
    summary: str
    attribute: str = ""
    """The attribute that sets it. Without one, a build gives the option in its `…Flags`."""

    @property
    def flag(self) -> str:
        return self.usage.split()[0]


def _many(usage: str, summary: str, attribute: str = "") -> Any:
    return field(default_factory=list, metadata={"option": Option(usage, summary, attribute)})


def _one(default: object, usage: str, summary: str, attribute: str = "") -> Any:
    return field(default=default, metadata={"option": Option(usage, summary, attribute)})


@dataclass
class Settings:
    """What the user, or a hook, says about one package. The facts are kept apart from these."""

    # Where the package is.
    paths: list[str] = field(default_factory=list)
    """The directories and files to repair."""
    prefix: str = _one("", "--prefix DIR", "the package's whole output")
    site: str = _one("", "--site DIR", "the package's own site-packages")
    python: str = _one(sys.executable, "--python EXE", "the package's interpreter")
    jobs: int = _one(os.cpu_count() or 1, "--jobs N", "default: one a core", "NIX_BUILD_CORES")
    json: bool = _one(False, "--json", "print the result as JSON")

    # Installing.
    wheel: str = ""
    leave_out: list[str] = _many(
        "--exclude GLOB", "leave out files, below site-packages or as bin/NAME", "exclude"
    )
    leave_out_if_present: list[str] = _many(
        "--exclude-if-present GLOB", "like --exclude, but may match nothing"
    )
    changes: list[str] = _many("--changes FILE", "a JSON object with `edits` and `addFiles`")
    skip_edits: list[str] = _many("--skip-edit NAME", "leave out this edit", "skipEdits")
    relax: list[str] = _many(
        "--relax NAME", "a requirement whose version bound does not count", "pythonVerifyRelaxDeps"
    )
    remove_requirements: list[str] = _many(
        "--remove-requirement NAME", "take this requirement out of the metadata", "pythonRemoveDeps"
    )

    # Repairing.
    libraries: list[str] = _many("--lib DIR", "look for libraries below DIR", "wheelRepairLibs")
    allow_missing: list[str] = _many(
        "--allow-missing [FILE=]GLOB", "libraries that may be absent", "wheelRepairAllowMissing"
    )
    exclude: list[str] = _many("--exclude GLOB", "files to leave alone", "wheelRepairExclude")
    dlopen: list[str] = _many(
        "--dlopen FILE=NAME", "these files open NAME at run time", "wheelRepairDlopen"
    )
    keep_execstack: list[str] = _many(
        "--keep-execstack GLOB", "files that keep an executable stack", "wheelRepairKeepExecStack"
    )
    force_edit: list[str] = _many(
        "--force-edit GLOB", "files to edit in spite of data at their end", "wheelRepairForceEdit"
    )
    append_rpath: list[str] = _many(
        "--append-rpath DIR", "put DIR on every search path", "wheelRepairAppendRpaths"
    )
    trust: list[str] = _many("--trust DIR", "search path entries below DIR are sound")
    libc: str | None = _one(None, "--libc DIR", "the directory of glibc's libraries")
    interpreter: str | None = _one(None, "--interpreter FILE", "the loader for programs")
    driver_dir: str | None = _one(None, "--driver-dir DIR", "where the GPU driver is at run time")
    patchelf: str = _one("patchelf", "--patchelf EXE", "default: from PATH")
    use_patchelf: bool = _one(
        False, "--use-patchelf", "write every file with patchelf", "wheelRepairUsePatchelf"
    )
    dry_run: bool = _one(False, "--dry-run", "show the plan; change nothing")
    audit: bool = _one(False, "--audit", "then do as `audit --alone` does")
    alone: bool = _one(False, "--alone", "each library must also load without its users")

    # Verifying.
    modules: list[str] = _many("MODULE", "default: the top-level modules", "pythonImportsCheck")
    dependencies: list[str] = _many("--path DIR", "a runtime dependency's site-packages")
    extensions: bool = _one(
        False, "--extensions", "import every extension module too", "pythonVerifyExtensions"
    )
    skip_extensions: list[str] = _many(
        "--skip-extension GLOB", "a native file or command to excuse", "pythonVerifySkipExtensions"
    )
    scripts: list[str] = _many("--script FILE", "a file that must run", "pythonVerifyScripts")
    ignore_requirements: list[str] = _many(
        "--ignore-requirement NAME", "it need not be installed", "pythonVerifyIgnoreDeps"
    )
    store_only: bool = _one(
        False, "--store-only", "fail on a library from outside the store", "pythonVerifyStoreOnly"
    )
    store: str = _one("/nix/store", "--store DIR", "the store, if not /nix/store")
    allow_mapped: list[str] = _many("--allow-mapped GLOB", "a library that may lie outside it")
    environment: list[str] = _many("--env NAME=VALUE", "a variable for the imports and scripts")
    seal: bool = False
    """Whether the package is made read-only while it is checked, as it will be in the store."""
    shallow: bool = _one(False, "--shallow", "do not examine native files and commands")
    timeout: float = _one(
        300.0, "--timeout SECONDS", "the limit for each process", "pythonVerifyTimeout"
    )


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(Settings) if f.metadata}

# The settings that each command takes as options.
INSTALL: tuple[str, ...] = ("leave_out", "leave_out_if_present", "changes", "skip_edits", "relax")
INSTALL += ("remove_requirements", "jobs")
_FOR_ELF = ("libc", "allow_missing", "keep_execstack", "exclude", "trust", "json")
AUDIT = (*_FOR_ELF, "alone")
REPAIR: tuple[str, ...] = (
    *_FOR_ELF,
    "libraries",
    "interpreter",
    "append_rpath",
    "driver_dir",
    "dlopen",
)
REPAIR += ("force_edit", "use_patchelf", "patchelf", "jobs", "dry_run", "audit")
VERIFY: tuple[str, ...] = (
    "modules",
    "site",
    "dependencies",
    "prefix",
    "python",
    "extensions",
    "skip_extensions",
)
VERIFY += ("scripts", "store_only", "store", "allow_mapped", "relax", "ignore_requirements")
VERIFY += (
    "environment",
    "shallow",
    "allow_missing",
    "exclude",
    "dlopen",
    "timeout",
    "jobs",
    "json",
)


def add_options(parser: "argparse.ArgumentParser", names: Iterable[str]) -> None:
    """Have the parser store these settings under their names."""
    defaults = Settings()
    for name in names:
        option, default = OPTIONS[name], getattr(defaults, name)
        flag, _, value = option.usage.partition(" ")
        how: dict[str, Any] = {"default": default, "help": option.summary}
        if not flag.startswith("-"):
            parser.add_argument(name, nargs="*", action="extend", metavar=flag, **how)
        elif isinstance(default, bool):
            parser.add_argument(flag, dest=name, action="store_true", **how)
        elif isinstance(default, list):
            parser.add_argument(flag, dest=name, action="append", metavar=value, **how)
        else:
            kind = str if default is None else type(default)
            parser.add_argument(flag, dest=name, type=kind, metavar=value, **how)
        if name == "shallow":
            parser.add_argument("--deep", dest=name, action="store_false", help="the default")


def parsed(arguments: "argparse.Namespace") -> Settings:
    names = {f.name for f in fields(Settings)}
    return Settings(**{name: value for name, value in vars(arguments).items() if name in names})
