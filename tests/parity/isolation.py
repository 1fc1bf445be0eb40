"""Runs a project's code with no network, and with none of the user's variables or home folder.

This keeps a careless project from the network. It is no defence against a hostile one, which can
still read and write the user's files.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from relay import Relay
from report import CannotJudge, with_log

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
UV = Path(sys.executable).with_name("uv")

_INHERITED = (
    *("CURL_CA_BUNDLE", "NIX_SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"),
    *("UV_BUILD_CONSTRAINT", "UV_CONSTRAINT", "UV_DEFAULT_INDEX", "UV_INDEX_URL"),
)

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Finished:
    status: int | None
    """None if it ran out of time."""
    log: str

    @property
    def failed(self) -> bool:
        return self.status != 0

    @property
    def ending(self) -> str:
        return "no end in time" if self.status is None else f"exit status {self.status}"


def base_variables(home: Path) -> dict[str, str]:
    # The judge's own .venv has pytest and wheelmoor, which must not stand in for the project's.
    path = [folder for folder in os.get_exec_path() if not Path(folder).is_relative_to(ROOT)]
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PATH": os.pathsep.join(path),
        "UV_PYTHON_DOWNLOADS": "never",
    }


def activated(environment: Path) -> dict[str, str]:
    return {"PATH": f"{environment}/bin{os.pathsep}{base_variables(environment)['PATH']}"}


@dataclass(frozen=True)
class Isolation:
    scratch: Path
    relay: Relay
    timeout: int

    def new_folder(self, purpose: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self.scratch))

    def check(self) -> None:
        done = self.offline(["true"])
        if done.failed:
            message = "can't make namespaces. Run as root, or allow user namespaces."
            raise CannotJudge(with_log(message, done.log))

    def offline(
        self,
        command: Command,
        folder: Path | None = None,
        variables: Mapping[str, str] = {},
        timeout: int | None = None,
    ) -> Finished:
        """Runs it with only loopback, by default in an empty folder."""
        folder = folder or self.new_folder("empty")
        return self._run("", command, folder, variables, timeout or self.timeout)

    def with_index(self, command: Command, folder: Path, variables: Mapping[str, str]) -> Finished:
        """Runs it with a way to the default index, and stops the judge if it asks for more."""
        done = self._run(str(self.relay.path), command, folder, variables, self.timeout)
        if self.relay.refused:
            hosts = ", ".join(f"{host}:{port}" for host, port in sorted(self.relay.refused))
            message = (
                f"installing the project asked for {hosts}, which was refused: the judge allows "
                "only the default index. Judge a copy that needs nothing from there."
            )
            raise CannotJudge(with_log(message, done.log))
        return done

    def _run(
        self, relay: str, command: Command, folder: Path, variables: Mapping[str, str], timeout: int
    ) -> Finished:
        # All processes of a PID namespace end with its first, so none is left behind.
        unshare = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
        if os.geteuid():
            unshare += ["--map-current-user", "--keep-caps"]
        own = {**base_variables(self.new_folder("home")), "TMPDIR": str(self.new_folder("tmp"))}
        log = self.new_folder("log") / "log"
        with log.open("wb") as output:
            try:
                status = subprocess.call(
                    [*unshare, sys.executable, "-E", HERE / "inside.py", relay, *command],
                    cwd=folder,
                    env={**own, **variables},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=timeout,
                )
            except subprocess.TimeoutExpired:
                status = None
        return Finished(status, log.read_text(errors="replace"))
