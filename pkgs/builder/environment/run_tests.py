"""Runs a project's test command in the check, and says what its result means.

Usage: run_tests.py SETTINGS ALLOW_NO_TESTS [PYTEST_FLAG...], with the project's own Python.
SETTINGS is a JSON file from check.nix.
"""

import json
import os
import re
import select
import shlex
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

NO_TESTS = 5
"""The exit status of pytest, and of unittest from Python 3.12."""

_PYTEST = "python -m pytest"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PYTEST_SUMMARY = re.compile(r"^=* ?(no tests ran|(?:\d+ [a-z ]+,? )+) ?in [\d.]+s", re.MULTILINE)
_UNITTEST_SUMMARY = re.compile(r"^Ran (\d+) tests? in [\d.]+s\n\n(.*)", re.MULTILINE)
_TEST_FILE = re.compile(r"(test_.*|.*_test|tests?)\.py")
_TEST_FUNCTION = re.compile(rb"^\s*(async )?def test", re.MULTILINE)
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.toml", "pytest.ini", "setup.cfg", "tox.ini")

_ADVICE = {
    r"HF_HUB_OFFLINE|LocalEntryNotFoundError|OfflineModeIsEnabled|installation#offline-mode": (
        "a test asked Hugging Face for something that is not pinned, and tests have no network.\n"
        "To pin a model, add this to pyproject.toml, and then run `wheelmoor pin`:\n"
        '  [tool.wheelmoor]\n  models = [ "owner/name" ]'
    ),
    r"Temporary failure in name resolution|Name or service not known|Network is unreachable": (
        "a test tried to reach the network, and the sandbox has only loopback.\n"
        "Leave such tests out, as in `tests.command = \"pytest -m 'not network'\";`."
    ),
}
"""The advice for the first of these that a failed run has printed."""


def django_manager() -> Path | None:
    """The `manage.py` of a Django project: in this folder, or the only one in a folder below."""
    if find_spec("django") is None:
        return None
    for pattern in ("manage.py", "[!.]*/manage.py"):
        found = [file for file in Path().glob(pattern) if b"django" in file.read_bytes().lower()]
        if len(found) == 1:
            return found[0]
    return None


def default_command(uses_pytest: bool, pytest_flags: list[str]) -> str:
    manager = None if uses_pytest or pytest_flags else django_manager()
    if manager is None:
        return " ".join([_PYTEST, *map(shlex.quote, pytest_flags)])
    # Django looks for tests below the current folder.
    change = "" if manager.parent == Path() else f"cd {shlex.quote(f'./{manager.parent}')} && "
    return f"{change}python manage.py test"


def run(bash: str, command: str) -> tuple[int, str]:
    """Gives the exit status and the output. As in CI, the command has no terminal and no input."""
    print(f"wheelmoor: running {command}", flush=True)
    output = bytearray()
    with subprocess.Popen(
        [bash, "-e", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout is not None
        # A server that the command has left running keeps the pipe open, so no end may ever come.
        has_ended = False
        while not has_ended:
            has_ended = process.poll() is not None
            if select.select([process.stdout], [], [], 0 if has_ended else 0.1)[0]:
                block = os.read(process.stdout.fileno(), 1 << 20)  # All that a pipe can hold.
                if not block:
                    break
                output += block
                sys.stdout.buffer.write(block)
                sys.stdout.buffer.flush()
        status = process.wait()
    if output and not output.endswith(b"\n"):
        print()
    return status, _COLOUR.sub("", output.decode(errors="replace"))


def count_tests(output: str) -> tuple[int, int] | None:
    """How many tests ran and how many were skipped, by the summaries of pytest and unittest."""
    counts = []
    for summary in _PYTEST_SUMMARY.findall(output):
        found = {word: int(number) for number, word in re.findall(r"(\d+) (\w+)", summary)}
        ran = sum(found.get(word, 0) for word in ("passed", "failed", "xpassed", "xfailed"))
        counts.append((ran, found.get("skipped", 0)))
    for total, verdict in _UNITTEST_SUMMARY.findall(output):
        skipped = sum(map(int, re.findall(r"skipped=(\d+)", verdict)))
        counts.append((max(int(total) - skipped, 0), skipped))
    if not counts:
        return None
    return sum(ran for ran, _ in counts), sum(skipped for _, skipped in counts)


def files_with_tests() -> Iterator[Path]:
    for file in sorted(Path().rglob("*.py")):
        is_candidate = _TEST_FILE.fullmatch(file.name) and file.is_file()
        if is_candidate and _TEST_FUNCTION.search(file.read_bytes()):
            yield file


def has_test_cases() -> bool:
    """Whether unittest has something to run. A test.py may also be a script that scores a model."""
    return any(b"TestCase" in file.read_bytes() for file in files_with_tests())


def signs_of_tests(has_command: bool, had_tests: bool) -> Iterator[str]:
    for file in files_with_tests():
        yield f"{file} has tests"
    for file in map(Path, _PYTEST_SETTINGS):
        if file.is_file() and re.search(rb"(?m)^\s*testpaths\s*=", file.read_bytes()):
            yield f"{file} sets `testpaths`"
    if had_tests:
        yield "the project had a folder of tests when it was pinned"
    if has_command:
        yield "`tests.command` is set"


def warn(message: str) -> None:
    """Nix shows a build's log only if it fails, but it passes a message in this form on at once."""
    text = f"wheelmoor: warning: {message}"
    print(text)
    print("@nix", json.dumps({"action": "msg", "level": 1, "msg": text}))


def main(settings_file: str, allow_no_tests: str, *flags: str) -> int:
    settings = json.loads(Path(settings_file).read_text())
    command = settings["command"]
    if command is None:
        command = default_command(settings["pins_pytest"], list(flags))
    elif flags:
        os.environ["PYTEST_ADDOPTS"] = f"{os.environ.get('PYTEST_ADDOPTS', '')} {shlex.join(flags)}"
    status, output = run(settings["bash"], command)
    # pytest was only our guess for such a project, and it overlooks a file that is named tests.py.
    is_guess = command == _PYTEST and settings["command"] is None and not settings["pins_pytest"]
    if is_guess and status == NO_TESTS and has_test_cases():
        status, output = run(settings["bash"], "python -m unittest")

    # Another runner may print no summary, or mean something else by that status.
    counts = count_tests(output)
    is_known = counts is not None or settings["command"] is None
    found_none = status == NO_TESTS and is_known and not (counts and counts[0])
    if status and not found_none:
        advice = (text for sign, text in _ADVICE.items() if re.search(sign, output))
        print(f"wheelmoor: {next(advice, f'the test command ended with exit status {status}.')}")
        return 1
    ran, skipped = counts or (not found_none, 0)
    if ran:
        return 0
    if skipped and not found_none:
        warn(f"no test ran: all {skipped} were skipped.")
        return 0
    sign = next(signs_of_tests(settings["command"] is not None, settings["had_tests"]), None)
    if sign and not allow_no_tests:
        print(
            f"wheelmoor: no test ran, but {sign}.\n"
            "A flake sees only the files that git tracks, so `git add` the tests. If they need\n"
            'another command, give it as in `tests.command = "python runtests.py";`. If there are\n'
            "none to run here, use `check.overrideAttrs { allowNoTests = true; }`."
        )
        return 1
    warn("no test ran, so only the project's imports were checked. `git add` any new tests.")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
