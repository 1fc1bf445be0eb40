"""Compares the outcome of each test."""

import re
from collections import Counter
from xml.etree import ElementTree

from flake import Flake
from isolation import activated
from plain import Venv
from report import CannotJudge, Section, progress, unequal, with_log

_REPORT = re.compile(r"<\?xml [^>]*\?>\s*<testsuites.*?</testsuites>", re.DOTALL)
_SANDBOX_SOURCE = r"/build/[^/\]]+"
_PASSED, _FAILED, _NO_TESTS = 0, 1, 5


def compare(venv: Venv, flake: Flake) -> Section:
    progress("pytest")
    report = venv.isolation.new_folder("junit") / "report.xml"
    command = [str(venv.folder / "bin/python"), "-m", "pytest", f"--junitxml={report}"]
    plain = venv.isolation.offline(command, venv.project, activated(venv.folder))
    if plain.status not in (_PASSED, _FAILED, _NO_TESTS) or not report.is_file():
        message = (
            f"pytest can't run the tests in the plain venv ({plain.ending}). Mend them, raise "
            "--timeout, or leave them out with --only environment."
        )
        raise CannotJudge(with_log(message, plain.log))
    expected, _ = _outcomes(report.read_text(), re.escape(str(venv.project)))
    counted = ", ".join(f"{n} {name}" for name, n in sorted(Counter(expected.values()).items()))
    summary = f"{counted or 'no tests'} in the venv"

    check = flake.check()
    reports = _REPORT.findall(check.log)
    log = _REPORT.sub("", check.log)
    if not reports and (expected or check.failed):
        line = f"the check {'failed' if check.failed else 'passed'} with no report from pytest"
        return Section("tests", summary, [with_log(line, log)])
    found, reasons = _outcomes(reports[-1], _SANDBOX_SOURCE) if reports else ({}, {})
    for name, reason in reasons.items():
        if reason and found[name] != expected.get(name):
            found[name] += f" ({reason})"
    differences = unequal(expected, found, "not run")
    if not differences and check.failed != (plain.status == _FAILED):
        line = f"the whole run: {plain.ending} in the venv, {check.ending} under Nix"
        differences.append(with_log(line, log if check.failed else plain.log))
    return Section("tests", summary, differences)


def _outcomes(report: str, project_pattern: str) -> tuple[dict[str, str], dict[str, str]]:
    """Each test's outcome, and the first line of the reason where it did not pass."""
    outcomes, reasons = {}, {}
    names = {"failure": "failed", "error": "in error", "skipped": "skipped"}
    for case in ElementTree.fromstring(report).iter("testcase"):
        # A test's parameters may hold the path of the project, which differs by side.
        name = re.sub(project_pattern, "PROJECT", f"{case.get('classname')}::{case.get('name')}")
        outcomes[name] = "passed"
        for child in case:
            if child.tag in names:
                is_expected = child.get("type") == "pytest.xfail"
                outcomes[name] = "xfailed" if is_expected else names[child.tag]
                reasons[name] = child.get("message", "").partition("\n")[0][:200]
    return outcomes, reasons
