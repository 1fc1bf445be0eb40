"""Which addresses a pin may hold. It goes into git and into the store, where anyone can read it.

An address is recorded only if its text came from the project's own files or from --index. One that
a variable or this machine's settings gave may have a token anywhere in it.
"""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.declared import Declared
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.repository import FlakeView
from wheelmoor.tools.pins.session import Session
from wheelmoor.tools.pins.uv import indexes

_REMEDY = (
    "A pin holds only addresses that stand in the project's files or are given with --index. "
    "Write the address there, and give any token as its password."
)


def in_project(declared: Declared, view: FlakeView, stdin: bytes) -> Iterator[str]:
    """The text of the project's own files. Settings from above the repository are the machine's."""
    yield documents.text(stdin, "-")
    for path in map(declared.files.path, sorted(declared.files.read)):
        is_above = path.suffix == ".toml" and path.parent in view.top.parents
        if not is_above and not view.is_ignored(path):
            yield documents.text(documents.content(path), path)


def refused(
    pin: Pin, session: Session, written: Iterable[str], previous: Pin | None
) -> Iterator[str]:
    """A sentence for each address that the pin may not hold. `written` are the project's texts."""
    records = [*pin.wheels.values(), *pin.sources.values()]
    own_index = pin.request.get("index") or ""
    is_release = pin.format == pinfile.RELEASE
    found = {}  # The URL of a file, by the address that the user must have given for it.
    for record in records:
        if "url" in record and not record["url"].startswith("file:"):
            index = record.get("index") or (own_index if is_release else "")
            found[index or record["url"]] = record["url"]
    if not found:
        return
    own = _comparable("\n".join([own_index, indexes.built_in(), *written, *session.downloaded]))
    # A package may name another by its URL, and an earlier pin may hold what a variable gave.
    passed_on = _comparable(
        "\n".join([*session.linked, pinfile.render(previous) if previous else ""])
    )
    for address, file in sorted(found.items()):
        place = _comparable(address).partition("://")[2]
        variables = session.logins.variables
        if place in own:
            names = urls.variables_in(file.replace(address, ""), variables, only_used=True)
        else:
            names = urls.variables_in(address, variables)
        if names:
            yield f"the pin would hold the value of {names[0]}, in an address. {_REMEDY}"
        elif place not in own and place not in passed_on:
            host = urls.origin(address)[1]
            yield (
                f"the pin would hold an address on {host} that only this machine's settings or "
                f"variables name. {_REMEDY}"
            )


def _comparable(text: str) -> str:
    """The text without logins, default ports, escapes and capitals, all of which uv may change."""
    return re.sub(r"(?<=://)[^/@\s]*@|:443(?=/)|:80(?=/)", "", unquote(text)).lower()
