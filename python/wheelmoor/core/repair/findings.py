"""What repair and audit have found out about a file."""

from typing import NamedTuple

from wheelmoor.core.remedy import Remedies


class Finding(NamedTuple):
    """`kind` is stable and documented; `message` is for people."""

    kind: str
    file: str
    message: str
    remedies: Remedies = ()
    library: str = ""
