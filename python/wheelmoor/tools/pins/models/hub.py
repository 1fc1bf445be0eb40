"""Lists and reads a model's files with huggingface_hub, and words what goes wrong.

uv installs that library into its cache when it is first needed, at the versions in hub.txt. So it
is not in wheelmoor's closure, and a project with no models never waits for it.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wheelmoor.builder.pin.documents import Table
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv.run import UvError

_CHILD = Path(__file__).with_name("hub_child.py")
_VARIABLES = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1"}


def size_text(size: int) -> str:
    if size >= 10**9:
        return f"{size / 10**9:.1f} GB"
    if size >= 10**6:
        return f"{size / 10**6:.0f} MB"
    return f"{math.ceil(size / 1000)} kB"


@dataclass(frozen=True)
class ModelRevision:
    """One revision of a model on its hub."""

    session: Session
    name: str
    revision: str
    endpoint: str | None

    def listing(self) -> Table:
        """The `commit`, its `files`, and what the hub says of the model."""
        return self._ask("listing")

    def hashes(self, sizes: Mapping[str, int]) -> dict[str, str]:
        """The sha256 of each of these files. They are downloaded, but not kept."""
        progress, total = self.session.new_folder() / "bytes", size_text(sum(sizes.values()))
        progress.touch()

        def doing() -> str:
            return f"hashing {self.name}, {size_text(int(progress.read_text() or 0))} of {total}"

        self.session.say(f"hashing {total} of {self.name}")
        with self.session.showing(doing):
            found = self._ask("hashes", paths=list(sizes), progress=str(progress))
        for path, size in sizes.items():
            if found[path]["size"] != size:
                raise WheelmoorError(
                    f"the hub lists {path} of {self.name} with {size} bytes, but sent "
                    f"{found[path]['size']}. Check your proxy or mirror, and try again."
                )
        return {path: found[path]["sha256"] for path in sizes}

    def _ask(self, method: str, **arguments: object) -> Table:
        model = {"name": self.name, "revision": self.revision, "endpoint": self.endpoint}
        job = {"model": model, "ask": method, "arguments": arguments}
        answer = json.loads(run_child(self.session, json.dumps(job).encode()))
        if "error" in answer:
            raise WheelmoorError(self._explained(answer))
        return dict(answer["result"])

    def _explained(self, answer: Table) -> str:
        log_in = "set HF_TOKEN, or run `hf auth login`"
        if not answer["may_send_token"]:
            log_in = f"set HF_TOKEN, and set HF_ENDPOINT to {self.endpoint}, so that it is sent"
        return {
            "name": f"the hub has no model {self.name}. Check the spelling in `models`, under "
            f"[tool.wheelmoor]. If the model is private or your token has expired, {log_in}.",
            "gated": f"the model {self.name} is gated. Ask for access on its page. Then {log_in}.",
            "revision": f"the model {self.name} has no revision {self.revision}. Give `revision` "
            "one of its branches, tags or commits. If a pinned commit is gone, pass "
            f"`--upgrade-model {self.name}`.",
            "other": f"cannot read the model {self.name}: {answer['detail'].rstrip('.')}. Check "
            "its name, your token and the network, or try again later.",
        }[answer["error"]]


def run_child(session: Session, job: bytes) -> str:
    uv = session.machine.uv.with_variables(_VARIABLES)
    try:
        return uv.run_python(_CHILD.with_name("hub.txt"), str(_CHILD), stdin=job)
    except UvError as error:
        raise UvError(f"cannot run huggingface_hub, which reads the models: {error}") from None
