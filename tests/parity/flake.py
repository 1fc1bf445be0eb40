"""Installs a project with wheelmoor, through the commands that its users type."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import hosts
from isolation import ROOT, Finished, Isolation
from report import CannotJudge, progress, with_log

NIX = ROOT / "tests/bootstrap/nix"
CHECK = ".#checks.x86_64-linux.default"

_REPORTING_CHECK = """check: (check.overrideAttrs (old: {
  env = (old.env or { }) // { PYTEST_ADDOPTS = "--junitxml=/dev/stdout"; };
  preCheck = if !%(has_reporter)s then "" else ''
    mkdir ~/judge
    cp ${builtins.toFile "report.py" %(reporter)s} ~/judge/sitecustomize.py
    export PYTHONPATH=~/judge''${PYTHONPATH:+:$PYTHONPATH}
  '';
})).drvPath"""
"""A failed build leaves nothing but its log, so the report goes there."""


@dataclass(frozen=True)
class Flake:
    project: Path
    wheelmoor: str
    isolation: Isolation

    @property
    def result(self) -> Path:
        return self.project.parent.with_name("result")

    def init(self, python_version: str | None) -> Finished:
        """Pinning runs back ends, so Nix first fetches init itself, while there is a network."""
        progress("nix run WHEELMOOR#init")
        run = ["run", f"{self.wheelmoor}#init", "--"]
        fetched, _ = self._nix(*run, "--help", folder=self.isolation.new_folder("empty"))
        if fetched.failed:
            message = f"Nix can't run {self.wheelmoor}#init. Name a working --wheelmoor."
            raise CannotJudge(with_log(message, fetched.log))
        options = [f"--wheelmoor={self.wheelmoor}"]
        if python_version:
            options.append(f"--python={python_version}")
        cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        state = os.environ.get("WHEELMOOR_BOOTSTRAP_DIR") or Path(cache, "wheelmoor-bootstrap")
        variables = {"WHEELMOOR_BOOTSTRAP_DIR": os.path.abspath(state)}
        done = self.isolation.with_index([NIX, *run, *options], self.project, variables)
        if not done.failed:
            hosts.check_pin(self.project / "wheels.json", self.isolation.relay.allowed)
        return done

    def pinned_python(self) -> str:
        return str(json.loads((self.project / "wheels.json").read_text())["request"]["pythons"][0])

    def build_tools(self) -> list[str]:
        """`NAME==VERSION` for each that the pin builds the project's own packages with."""
        pin = json.loads((self.project / "wheels.json").read_text())
        versions: dict[str, set[str]] = {}
        for by_python in pin.get("builds", {}).values():
            for source, tools in by_python[self.pinned_python()].items():
                wheels = [pin["wheels"][t["wheel"]] for t in tools.values() if "wheel" in t]
                for wheel in wheels if pin["sources"][source]["kind"] == "local" else []:
                    versions.setdefault(wheel["name"], set()).add(wheel["version"])
        return [f"{name}=={min(found)}" for name, found in versions.items() if len(found) == 1]

    def build(self) -> Finished:
        progress("nix build")
        return self._nix("build", "--print-build-logs", "--out-link", str(self.result))[0]

    def check(self, unittest_reporter: Path | None) -> Finished:
        """The log has a JUnit report, if the check came as far as running the tests."""
        progress(f"nix build {CHECK}")
        code = unittest_reporter.read_text() if unittest_reporter else ""
        function = _REPORTING_CHECK % {
            "has_reporter": json.dumps(bool(code)),
            "reporter": json.dumps(code),
        }
        evaluated, derivation = self._nix("eval", "--raw", CHECK, "--apply", function)
        if evaluated.failed:
            return evaluated
        limit = f"{self.isolation.timeout}"
        built, _ = self._nix("build", "--no-link", "--timeout", limit, f"{derivation}^*")
        read, log = self._nix("log", derivation)
        return Finished(built.status, built.log if read.failed else log)

    def _nix(self, *arguments: str, folder: Path | None = None) -> tuple[Finished, str]:
        """Also returns the standard output. Nix's own sandbox keeps builds from the network."""
        done = subprocess.run(
            [NIX, *arguments],
            cwd=folder or self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        return Finished(done.returncode, done.stderr), done.stdout
