"""Which wheels a project may choose from, given its indexes, pages and direct links."""

from collections.abc import Sequence
from dataclasses import replace

from wheelmoor.pins import urls, uv
from wheelmoor.pins.index import Index, Link, Page
from wheelmoor.pins.project import messages
from wheelmoor.pins.project.wants import Locked, Wants
from wheelmoor.pins.session import Session
from wheelmoor.pins.targets import Target


class Sources:
    """It remembers which index listed each wheel."""

    def __init__(self, session: Session, wants: Wants) -> None:
        self._session, self._wants = session, wants
        self._pages = [Page(session.client, address) for address in wants.pages]
        self._homes: dict[str, Index] = {}
        self._indexes: dict[urls.Address | None, Index] = {}
        # Here, not in the workers: it starts uv.
        for address in (wants.index, *wants.extra_indexes):
            self._index(address)

    def home(self, link: Link) -> Index | None:
        """None for a wheel that only a page or a direct link has."""
        return self._homes.get(link.url)

    def wheels(self, name: str, target: Target) -> tuple[Link, ...] | None:
        """None if no source has the project."""
        wants = self._wants
        for source in wants.sources:
            if source.name == name and target.holds(source.marker):
                return (source.file,) if source.file else self._listed(source.index, name)
        order = (
            [*wants.extra_indexes, wants.index]
            if wants.first_index
            else [wants.index, *wants.extra_indexes]
        )
        listings = []
        for address in [] if wants.no_index else order:
            if (listed := self._listed(address, name)) is not None:
                listings.append(listed)
                if wants.first_index:
                    break
        listings += filter(None, (page.wheels(name) for page in self._pages))
        found = {link.filename: link for listed in reversed(listings) for link in listed}
        return tuple(found.values()) if listings else None

    def confirmed(self, package: Locked, link: Link) -> Link:
        """A lock's wheel as its index lists it, if one does. They must agree on the hash."""
        has_index = package.index is not None or link.content_path is not None
        listed = self._listed(package.index, package.name) if has_index else None
        twin = next((other for other in listed or () if other.filename == link.filename), None)
        if twin is None:
            return link
        if link.sha256 and twin.sha256 not in (None, link.sha256):
            raise messages.hash_disagrees(link.filename, str(twin.sha256), [link.sha256])
        return replace(twin, sha256=link.sha256 or twin.sha256)

    def _listed(self, address: urls.Address | None, name: str) -> tuple[Link, ...] | None:
        index = self._index(address)
        links: Sequence[Link] | None = index.wheels(name)
        self._homes.update((link.url, index) for link in links or ())
        return None if links is None else tuple(links)

    def _index(self, address: urls.Address | None) -> Index:
        if address not in self._indexes:
            recorded = self._session.recorded(address) if address else None
            is_mirror = recorded is not None and recorded == uv.site_index().url
            self._indexes[address] = self._session.index(None if is_mirror else recorded)
        return self._indexes[address]
