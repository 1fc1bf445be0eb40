"""Compares the outcome of each test."""

import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

from flake import Flake
from isolation import HERE, Finished, activated
from plain import Venv
from report import CannotJudge, Section, progress, unequal, with_log

_REPORT = re.compile(r"<\?xml [^>]*\?>\s*<testsuites.*?</testsuites>", re.DOTALL)
_SANDBOX_SOURCE = Path("/build/source")
_UNITTEST_REPORTER = HERE / "unittest_report.py"
_AS_NOBODY = ("unshare", "--map-user=65534", "--map-group=65534")
"""Root may write anywhere, so tests of permissions fail or are skipped, as in python-dotenv."""
_PASSED, _FAILED, _NOT_COLLECTED, _NO_TESTS = 0, 1, 2, 5


def compare(venv: Venv, flake: Flake, django_manager: Path | None) -> Section:
    # The check imitates a CI job, and some suites behave otherwise in one.
    variables = activated(venv.folder) | {"CI": "true"}
    if django_manager:
        plain, report = _run_unittest(venv, ["manage.py", "test"], django_manager.parent, variables)
    else:
        plain, report = _run_pytest(venv, variables)
    # By its default settings, pytest overlooks a tests.py, such as microblog's.
    needs_unittest = plain.status == _NO_TESTS and _has_test_cases(venv.project)
    if needs_unittest:
        plain, report = _run_unittest(venv, ["-m", "unittest"], venv.project, variables)
    if plain.status not in (_PASSED, _FAILED, _NOT_COLLECTED, _NO_TESTS) or not report:
        message = (
            f"the tests can't be run in the plain venv ({plain.ending}). Mend them, raise "
            "--timeout, or leave them out with --only environment."
        )
        raise CannotJudge(with_log(message, plain.log))
    has_init = (venv.project / "__init__.py").exists()
    expected, _ = _outcomes(report, venv.project, has_init)
    counted = ", ".join(f"{n} {name}" for name, n in sorted(Counter(expected.values()).items()))
    summary = f"{counted or 'no tests'} in the venv"

    check = flake.check(_UNITTEST_REPORTER if django_manager or needs_unittest else None)
    reports = _REPORT.findall(check.log)
    log = _REPORT.sub("", check.log)
    if not reports and (expected or check.failed):
        line = f"the check {'failed' if check.failed else 'passed'} with no report of its tests"
        return Section("tests", summary, [with_log(line, log)])
    found, reasons = _outcomes(reports[-1], _SANDBOX_SOURCE, has_init) if reports else ({}, {})
    expected, found = _without_renamed(expected, found)
    reasons = {name: reason for name, reason in reasons.items() if name in found}
    for name, reason in reasons.items():
        if reason and found[name] != expected.get(name):
            found[name] += f" ({reason})"
    differences = unequal(expected, found, "not run")
    if not differences and check.failed != (plain.status in (_FAILED, _NOT_COLLECTED)):
        line = f"the whole run: {plain.ending} in the venv, {check.ending} under Nix"
        differences.append(with_log(line, log if check.failed else plain.log))
    return Section("tests", summary, differences)


def _without_renamed(
    plain: dict[str, str], built: dict[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Leaves out cases that differ only in their parameters. marshmallow's hold the time."""

    def unmatched(one: dict[str, str], other: dict[str, str]) -> dict[str, list[str]]:
        by_test = defaultdict(list)
        for name in sorted(one.keys() - other.keys(), key=one.__getitem__):
            by_test[name.partition("[")[0]].append(name)
        return by_test

    renamed: set[str] = set()
    theirs = unmatched(built, plain)
    for test, names in unmatched(plain, built).items():
        if [plain[name] for name in names] == [built[name] for name in theirs[test]]:
            renamed.update(names, theirs[test])
    return (
        {name: outcome for name, outcome in plain.items() if name not in renamed},
        {name: outcome for name, outcome in built.items() if name not in renamed},
    )


def _run_pytest(venv: Venv, variables: dict[str, str]) -> tuple[Finished, str]:
    progress("pytest")
    report = venv.isolation.new_folder("junit") / "report.xml"
    command = [*_AS_NOBODY, str(venv.folder / "bin/python"), "-m", "pytest", f"--junitxml={report}"]
    done = venv.isolation.offline(command, venv.project, variables)
    return done, report.read_text() if report.is_file() else ""


def _has_test_cases(project: Path) -> bool:
    return any(b"TestCase" in file.read_bytes() for file in project.rglob("test*.py"))


def _run_unittest(
    venv: Venv, arguments: list[str], start: Path, variables: dict[str, str]
) -> tuple[Finished, str]:
    """`arguments` make Python start unittest's runner or Django's, in the folder `start`."""
    progress(" ".join(["python", *arguments]))
    folder = venv.isolation.new_folder("reporter")
    shutil.copy(_UNITTEST_REPORTER, folder / "sitecustomize.py")
    command = [*_AS_NOBODY, str(venv.folder / "bin/python"), *arguments]
    done = venv.isolation.offline(command, start, variables | {"PYTHONPATH": str(folder)})
    reports = _REPORT.findall(done.log)
    if reports:
        return done, reports[-1]
    return done, "<testsuites/>" if done.status in (_PASSED, _NO_TESTS) else ""


def _outcomes(report: str, project: Path, has_init: bool) -> tuple[dict[str, str], dict[str, str]]:
    """Each test's outcome, and the first line of the reason where it did not pass."""
    outcomes, reasons = {}, {}
    names = {"failure": "failed", "error": "in error", "skipped": "skipped"}
    for case in ElementTree.fromstring(report).iter("testcase"):
        # The project's folder differs by side. A test's parameters may hold its path, and its name
        # begins each module's if it has an `__init__.py`.
        group = case.get("classname", "")
        if has_init:
            group = group.removeprefix(f"{project.name}.")
        name = f"{group}::{case.get('name')}".replace(str(project), "PROJECT")
        outcomes[name] = "passed"
        for child in case:
            if child.tag in names:
                is_expected = child.get("type") == "pytest.xfail"
                outcomes[name] = "xfailed" if is_expected else names[child.tag]
                reasons[name] = child.get("message", "").partition("\n")[0][:200]
    return outcomes, reasons
