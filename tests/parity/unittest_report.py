"""As a `sitecustomize`, it makes unittest and Django print a JUnit report, as pytest can."""

import atexit
import os
import sys
import unittest
from typing import Any
from xml.etree import ElementTree

_TAGS = {
    "addSuccess": None,
    "addFailure": "failure",
    "addError": "error",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failure",
    "addSubTest": "failure",
}
_report = ElementTree.Element("testsuites")


def _record(method: str, tag: str | None) -> None:
    original = getattr(unittest.TestResult, method)

    def recording(result: unittest.TestResult, test: unittest.TestCase, *details: Any) -> None:
        original(result, test, *details)
        reason = details[-1] if details else ""
        if reason is None:  # A subtest that passed.
            return
        group, _, name = test.id().rpartition(".")
        case = ElementTree.SubElement(_report, "testcase", classname=group, name=name)
        if tag:
            message = reason[1] if isinstance(reason, tuple) else reason
            ElementTree.SubElement(case, tag, message=ascii(message))

    setattr(unittest.TestResult, method, recording)


def _print_report() -> None:
    if len(_report):
        text = ElementTree.tostring(_report, encoding="utf-8", xml_declaration=True)
        os.write(1, text + b"\n")


if sys.orig_argv[1:3] in (["manage.py", "test"], ["-m", "unittest"]):
    for _method, _tag in _TAGS.items():
        _record(_method, _tag)
    atexit.register(_print_report)
