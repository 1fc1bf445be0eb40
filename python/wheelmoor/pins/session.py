"""What the steps of one run share: the connection, its caches and the worker threads."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from wheelmoor.pins import urls, uv
from wheelmoor.pins.index import Index
from wheelmoor.pins.once import Once
from wheelmoor.pins.remote import Wheels
from wheelmoor.pins.transport import Client

_WORKERS = 8
HEARTBEAT = 10.0
"""Seconds between the lines that show progress."""


class Session:
    """`say` receives progress and warnings. Leaving the `with` block stops all transfers."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self.client = Client()
        self.wheels = Wheels(self.client, say)
        self.pool = ThreadPoolExecutor(_WORKERS)
        self.index = Once(self._open)
        self._ended = threading.Event()

    @property
    def traffic(self) -> str:
        return f"fetched {self.client.received / 2**20:.1f} MiB in {self.client.requests} requests"

    def __enter__(self) -> Self:
        def beat() -> None:
            while not self._ended.wait(HEARTBEAT):
                self.say(f"still working: {self.client.received >> 20} MiB so far")

        threading.Thread(target=beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self.client.close()
        self.pool.shutdown(cancel_futures=True)

    def recorded(self, address: urls.Address) -> str | None:
        """Take the address's login, and return the index as a pin file names it."""
        self.client.log_in(address)
        return None if address.url == uv.built_in_index().url else address.url

    def _open(self, recorded: str | None) -> Index:
        address = uv.site_index() if recorded is None else urls.Address(recorded)
        return Index(self.client, address, is_default=recorded is None)
