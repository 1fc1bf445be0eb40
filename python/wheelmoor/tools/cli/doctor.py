"""`wheelmoor doctor`: prints the findings, each problem with its remedy."""

import argparse
import dataclasses
import json
import os
import shutil
import textwrap

from wheelmoor.core.errors import UsageError
from wheelmoor.tools.doctor import NO_GPU, examine
from wheelmoor.tools.doctor.finding import DoctorFinding


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--python",
        metavar="EXE",
        help="the interpreter whose packages to examine (default: python3 on PATH)",
    )
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(args: argparse.Namespace) -> int:
    findings = examine(_interpreter(args.python), named=args.python is not None)
    errors = sum(finding.status == "error" for finding in findings)
    if args.json:
        report = {"ok": not errors, "findings": list(map(dataclasses.asdict, findings))}
        print(json.dumps(report, indent=2))
    else:
        print(*map(_paragraph, findings), sep="\n")
        print(f"\n{_summary(findings, errors)}")
    return 1 if errors else 0


def _summary(findings: list[DoctorFinding], errors: int) -> str:
    if NO_GPU in findings:
        return "Nothing in this environment uses a GPU."
    if errors == 0:
        return "Nothing seen here stops the GPU from working."
    if errors == 1:
        return "1 error stops the GPU from working."
    return f"{errors} errors stop the GPU from working."


def _interpreter(given: str | None) -> str | None:
    if given is None:
        return shutil.which("python3")
    given = os.path.expanduser(given)
    # An environment's folder, such as `./result`, stands for its interpreter.
    if found := shutil.which(given) or shutil.which(os.path.join(given or ".", "bin/python3")):
        return found
    raise UsageError(
        f"--python {given}: no such program. Give a Python interpreter's name or path."
    )


def _paragraph(finding: DoctorFinding) -> str:
    text = f"{finding.topic}: {finding.message}"
    text += f"\nRemedy: {finding.remedy}" if finding.remedy else ""
    # A remedy may have lines to paste, and a file's name need not be UTF-8.
    lines = [
        part
        for line in text.encode(errors="replace").decode().splitlines()
        for part in textwrap.wrap(line, 91, break_long_words=False, break_on_hyphens=False)
    ]
    return finding.status.ljust(9) + ("\n" + " " * 9).join(lines)
