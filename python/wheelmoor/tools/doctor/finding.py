"""One statement of the doctor's."""

from dataclasses import dataclass
from typing import Literal, Self


@dataclass(frozen=True)
class DoctorFinding:
    """An `error` stops the GPU from working. Everything but `ok` has a remedy."""

    topic: str
    status: Literal["ok", "warning", "error"]
    message: str
    remedy: str | None

    @classmethod
    def ok(cls, topic: str, message: str) -> Self:
        return cls(topic, "ok", message, None)

    @classmethod
    def problem(cls, topic: str, message: str, remedy: str, *, fatal: bool = False) -> Self:
        return cls(topic, "error" if fatal else "warning", message, remedy)
