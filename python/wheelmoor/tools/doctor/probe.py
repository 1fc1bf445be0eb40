"""Asks questions in a child process, so that a broken driver or Python can't crash the doctor."""

import json
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wheelmoor.builder.gpu import finder
from wheelmoor.core.errors import WheelmoorError

TIME_LIMIT = 60  # Seconds. Waking several cards takes a while.


class ProbeError(WheelmoorError):
    """The child gave no answer. The message completes "The interpreter ..."."""


@dataclass(frozen=True)
class Card:
    name: str
    capability: tuple[int, int]

    def __str__(self) -> str:
        return f"{self.name} (compute capability {self.capability[0]}.{self.capability[1]})"


@dataclass(frozen=True)
class DriverAnswer:
    status: int  # What cuInit returned.
    cuda: tuple[int, int] | None  # The newest CUDA release that the driver implements.
    cards: tuple[Card, ...]
    absent: tuple[str, ...]  # Companion libraries that don't open.


def search_path(python: str) -> list[Path]:
    """That Python's `sys.path`. Its only relative entry is the working directory."""
    return [Path(entry) for entry in _ask(python, "path")]


def torch_kernels(python: str, site: Path) -> str:
    """What the torch in `site` was compiled for, such as `sm_90 sm_120 compute_120`."""
    return str(_ask(python, "kernels", str(site)) or "")


def ask_driver(python: str, loader: Path | None, root: str) -> DriverAnswer:
    """Start CUDA through a package's copy of the driver finder, or else through ours."""
    answer = _ask(python, "driver", str(loader or finder.__file__), root)
    api = answer["api"]
    return DriverAnswer(
        status=answer["status"],
        cuda=(api // 1000, api % 1000 // 10) if api else None,
        cards=tuple(Card(card["name"], tuple(card["capability"])) for card in answer["cards"]),
        absent=tuple(answer["absent"]),
    )


def _ask(python: str, *arguments: str) -> Any:
    source = Path(__file__).with_name("probe_child.py").read_text()
    # The child writes its answer to a file and not to stdout, since start-up hooks and drivers may
    # print anything.
    with tempfile.NamedTemporaryFile(prefix="wheelmoor-doctor-") as file:
        try:
            done = subprocess.run(
                [python, "-B", "-c", source, file.name, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=TIME_LIMIT,
            )
        except subprocess.TimeoutExpired:
            raise ProbeError(f"gave no answer in {TIME_LIMIT} s") from None
        except OSError as error:
            raise ProbeError(f"can't be started: {error.strerror}") from None
        written = file.read()

    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:400]
    try:
        answer: dict[str, Any] = json.loads(written)
    except ValueError:
        code = done.returncode
        ending = f"was killed ({signal.strsignal(-code)})" if code < 0 else f"exited with {code}"
        raise ProbeError(f"{ending} before it answered" + (f": {said}" if said else "")) from None
    if "failure" in answer:
        # The driver finder's own warning has the cause; the failure is only its effect.
        cause = said.removeprefix("wheelmoor: cannot load the NVIDIA driver: ")
        cause = cause.partition(". Run ")[0] if cause != said else answer["failure"]
        raise ProbeError(f"could not load it: {cause}")
    return answer["answer"]
