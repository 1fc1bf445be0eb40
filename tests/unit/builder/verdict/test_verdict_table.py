"""The two policies of docs/verdict.md, row by row; and which packages are direct."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from wheelmoor.builder.verdict import roles, severity
from wheelmoor.builder.verdict.roles import Role
from wheelmoor.core import advice
from wheelmoor.core.verify.observations import Observation

ROLES = {
    "direct": Role("project", "direct"),
    "frozen": Role("project", "direct", is_required=True),
    "own": Role("project", "own"),
    "indirect": Role("project", "indirect", is_required=True),
    "release": roles.RELEASE,
    "its dependency": roles.RELEASE_DEPENDENCY,
}


def seen(kind, cause, **fields):
    return Observation(kind, "name", cause, **fields)


def main_import(cause, **fields):
    return seen("import", cause, is_essential=True, is_top_level=True, **fields)


# One letter for each of ROLES, in order: E is an error, and w a warning.
TABLE = {
    "a library of the base system": (
        seen("library", "missing-library", libraries=["liblz4.so.1"]),
        "EEEEEE",
    ),
    "the same, opened by name": (
        seen("import", "missing-library", libraries=["libacl.so"]),
        "EEEEEE",
    ),
    "a library that is too old": (seen("library", "old-library"), "EEEEEE"),
    "a library from outside the store": (seen("import", "outside-library"), "EEEEEE"),
    "a write into the package": (seen("import", "wrote-into-package"), "EEEEEE"),
    "a file that was not repaired": (seen("library", "not-repaired"), "EEEEEE"),
    "a broken standard library": (seen("stdlib", "broken-stdlib"), "EEEEEE"),
    "an unmet requirement": (seen("requirement", "unmet-requirement"), "EEEEEE"),
    "a script that was asked for": (seen("script", "missing-module"), "EEEEEE"),
    "it can't be imported": (main_import("exception"), "EEEwEE"),
    "its import crashes": (main_import("died"), "EEEwEE"),
    "its import meets an illegal instruction": (main_import("illegal-instruction"), "EEEwEE"),
    "no extension loads": (
        seen("library", "missing-library", libraries=["libzbar.so.0"], is_essential=True),
        "EEEwEE",
    ),
    "it tried the network": (main_import("exception", tried_network=True), "wwwwEE"),
    "it lacks a Python package": (main_import("missing-module"), "EwEwEw"),
    "a command raises ImportError": (seen("command", "import-error"), "EEEEEE"),
    "a command lacks a Python package": (seen("command", "missing-module"), "EEEEEw"),
    "a command raises something else": (seen("command", "exception"), "wwwwEE"),
    "another module raises": (seen("import", "exception", is_top_level=True), "wwwwEE"),
    "another module lacks a Python package": (seen("import", "missing-module"), "wwwwww"),
    "a plugin lacks a library": (
        seen("library", "missing-library", libraries=["libzbar.so.0"]),
        "wwwwEE",
    ),
    "a plugin lacks a symbol": (seen("library", "undefined-symbol"), "wwwwEE"),
    "a script in bin does not compile": (seen("program", "bad-script"), "wwwwEE"),
    "a file meets an illegal instruction": (seen("library", "illegal-instruction"), "wwwwww"),
    "a plugin exits without its host": (seen("library", "plugin-exited"), "wwwwww"),
    "the sandbox has no /sys": (main_import("no-sys"), "wwwwww"),
}


@pytest.mark.parametrize(("failure", "expected"), TABLE.values(), ids=TABLE)
def test_each_row(failure, expected):
    letters = {"error": "E", "warning": "w"}
    assert "".join(letters[severity.severity(failure, role)] for role in ROLES.values()) == expected
    assert severity.severity(failure, replace(ROLES["direct"], is_unchecked=True)) == "warning"


@pytest.mark.parametrize(
    ("requires", "named", "own", "expected"),
    [
        ({"a": ["b", "absent"], "b": []}, [], [], {"a": "direct", "b": "indirect"}),
        ({"a": ["b"], "b": []}, ["a", "b"], [], {"a": "direct", "b": "direct, required"}),
        (
            {"a": ["b"], "b": ["a", "c"], "c": []},
            [],
            [],
            {"a": "direct", "b": "direct", "c": "indirect"},
        ),
        (
            {"me": ["a"], "a": ["b"], "b": []},
            [],
            ["me"],
            {"me": "own", "a": "direct", "b": "indirect"},
        ),
    ],
    ids=["required by none", "named", "a cycle", "named by the project's own code"],
)
def test_which_packages_are_direct(requires, named, own, expected):
    def described(role):
        return "direct, required" if role.place == "direct" and role.is_required else role.place

    found = roles.in_project(requires, named=named, own=own, unchecked=[])
    assert {name: described(role) for name, role in found.items()} == expected


def test_the_advice_for_each_library_of_the_base_system_names_its_package():
    table = tomllib.loads(Path(severity.__file__).with_name("base_system.toml").read_text())
    for package, sonames in table.items():
        ((setting, advised),) = advice.for_libraries(sonames, "", "").suggestions
        assert setting == "libraries" and advised in (package, f"{package}.lib")
