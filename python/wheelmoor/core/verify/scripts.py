"""Checks that each script in `bin` has its interpreter and valid syntax. No script is run."""

import os
import re
import subprocess
from pathlib import Path

from wheelmoor.core.target.interpreter import syntax_errors
from wheelmoor.core.verify import messages, native
from wheelmoor.core.verify.observations import Observation, Report
from wheelmoor.core.verify.package import Package

_SHEBANG = re.compile(rb"#![ \t]*(\S+)[ \t]*(\S*).*\n?('''exec'|\f#)?")


def check(package: Package) -> Report:
    skips_used: set[str] = set()
    faults: dict[str, str] = {}
    sources: dict[str, bytes] = {}
    for path in sorted((package.prefix / "bin").resolve().glob("*")):
        if package.files is not None and str(path) not in package.files:
            continue
        if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
            continue
        with path.open("rb") as file:
            shebang = _SHEBANG.match(file.read(4096))
        if shebang is None:
            continue
        name, interpreter = native.relative_name(package, str(path)), os.fsdecode(shebang[1])
        if skips := native.skipped_by(package, name):
            skips_used |= skips
            continue
        language = os.path.basename(shebang[2] if interpreter.endswith("/env") else shebang[1])
        if not interpreter.endswith("/env") and not os.access(interpreter, os.X_OK):
            faults[name] = f"its interpreter, {interpreter}, does not exist"
        elif language.startswith((b"python", b"pypy")) or shebang[3]:
            sources[name] = path.read_bytes()
        elif os.path.basename(interpreter) in ("sh", "bash"):
            faults[name] = _shell_errors(interpreter, path)
    faults |= syntax_errors(package.python, sources)
    failures = [
        Observation("program", name, **messages.unrunnable(problem)._asdict())
        for name, problem in sorted(faults.items())
        if problem
    ]
    return Report(failures, used=frozenset(("skip_extensions", glob) for glob in skips_used))


def _shell_errors(shell: str, path: Path) -> str:
    # With -n, bash does not execute a script's `shopt -s extglob`, and would reject the patterns
    # that need it. So the option is turned on here.
    options = ["-O", "extglob"] if shell.endswith("bash") else []
    done = subprocess.run([shell, *options, "-n", path], env={}, capture_output=True)
    return done.stderr.decode(errors="replace").partition("\n")[0] if done.returncode else ""
