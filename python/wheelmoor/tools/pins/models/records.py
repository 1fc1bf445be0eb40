"""The `models` of a pin. A model keeps its commit until it is upgraded or its revision changes."""

from collections.abc import Mapping
from dataclasses import replace

from wheelmoor.builder.pin.documents import Table
from wheelmoor.core.errors import UsageError, WheelmoorError
from wheelmoor.tools.pins.file import pinfile
from wheelmoor.tools.pins.models import selection
from wheelmoor.tools.pins.models.hub import ModelRevision
from wheelmoor.tools.pins.request import PinOptions
from wheelmoor.tools.pins.session import RESOLVERS, Session

_ABOUT = ("library_name", "license", "pipeline_tag")


def pin(
    session: Session, listed: Mapping[str, Table], pinned: Mapping[str, Table], options: PinOptions
) -> dict[str, Table]:
    """`listed` is from builder/pin/models.py, and `pinned` has the previous pin's records."""
    if unknown := set(options.upgrade_models) - listed.keys():
        raise UsageError(
            f"--upgrade-model {min(unknown)}: the project does not list that model. It lists "
            f"{', '.join(listed) or 'none'}."
        )

    def one(name: str) -> Table:
        request, old = listed[name], pinned.get(name)
        moves = options.upgrade or name in options.upgrade_models
        if not old or moves or not _agree(old["request"], request, "revision"):
            revision = request.get("revision", "main")
        elif old["files"] and _agree(old["request"], request, "files", "endpoint"):
            return old | {"request": request}
        else:
            revision = old["commit"]
        return _record(ModelRevision(session, name, revision, request.get("endpoint")), request)

    return dict(
        zip(listed, session.in_parallel("reading models", one, listed, RESOLVERS), strict=True)
    )


def _agree(one: Table, other: Table, *keys: str) -> bool:
    return all(one.get(key) == other.get(key) for key in keys)


def _record(remote: ModelRevision, request: Table) -> Table:
    listing = remote.listing()
    sizes = {path: file["size"] for path, file in listing["files"].items()}
    if "files" in request:
        paths = selection.matching(remote.name, sizes, request["files"])
    else:
        paths = selection.usual(remote.name, sizes)
    if not paths:
        raise WheelmoorError(f"the model {remote.name} has no files to load. Check its name.")

    # The hub states the hash of each file in Git LFS, so weights need not be downloaded here.
    files = {path: listing["files"][path] for path in paths}
    if unknown := [path for path in paths if not files[path]["sha256"]]:
        at_commit = replace(remote, revision=listing["commit"])
        for path, sha256 in at_commit.hashes({path: sizes[path] for path in unknown}).items():
            files[path]["sha256"] = sha256

    record = {"request": request, "commit": listing["commit"], "files": files}
    record |= {key: listing[key] for key in (*_ABOUT, "needs_token") if listing[key]}
    try:
        pinfile.validate_model(remote.name, record)
    except ValueError as error:
        raise WheelmoorError(f"the hub's answer can't be pinned: {error}. Check the hub.") from None
    return record
