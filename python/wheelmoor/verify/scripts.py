"""Each script in the package's `bin` has its interpreter, and compiles. None is run."""

import os
import re
import subprocess
from pathlib import Path

from wheelmoor.target.interpreter import syntax_errors
from wheelmoor.verify import messages, native
from wheelmoor.verify.request import Request, Result

_SHEBANG = re.compile(rb"#![ \t]*(\S+)[ \t]*(\S*).*\n?('''exec'|\f#)?")


def check(request: Request, findings: native.Findings) -> None:
    faults: dict[str, str] = {}
    sources: dict[str, bytes] = {}
    for path in sorted((request.prefix / "bin").resolve().glob("*")):
        if request.files is not None and str(path) not in request.files:
            continue
        if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
            continue
        with path.open("rb") as file:
            shebang = _SHEBANG.match(file.read(4096))
        if shebang is None:
            continue
        name, interpreter = native.shown(request, str(path)), os.fsdecode(shebang[1])
        if skips := native.skipped_by(request, name):
            findings.skips_used |= skips
            continue
        language = os.path.basename(shebang[2] if interpreter.endswith("/env") else shebang[1])
        if not interpreter.endswith("/env") and not os.access(interpreter, os.X_OK):
            faults[name] = f"its interpreter, {interpreter}, does not exist"
        elif language.startswith((b"python", b"pypy")) or shebang[3]:
            sources[name] = path.read_bytes()
        elif os.path.basename(interpreter) in ("sh", "bash"):
            faults[name] = _shell_errors(interpreter, path)
    faults |= syntax_errors(request.python, sources)
    for name, cause in sorted(faults.items()):
        if cause:
            findings.faults.append(
                Result("program", name, **messages.unrunnable(name, cause)._asdict())
            )


def _shell_errors(shell: str, path: Path) -> str:
    # With -n bash runs no `shopt -s extglob`, and would stumble on the patterns that follow it.
    options = ["-O", "extglob"] if shell.endswith("bash") else []
    done = subprocess.run([shell, *options, "-n", path], env={}, capture_output=True)
    return done.stderr.decode(errors="replace").partition("\n")[0] if done.returncode else ""
