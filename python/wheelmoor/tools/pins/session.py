"""What the steps of one run share: uv, logins, the connection, threads and a scratch folder."""

import contextlib
import functools
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from wheelmoor.builder.pin import documents
from wheelmoor.builder.pin.documents import Table
from wheelmoor.core.errors import WheelmoorError
from wheelmoor.tools.pins.index import urls
from wheelmoor.tools.pins.index.credentials import Logins
from wheelmoor.tools.pins.index.http import Client, Unreachable
from wheelmoor.tools.pins.sources import build_venvs
from wheelmoor.tools.pins.uv import indexes, settings
from wheelmoor.tools.pins.uv.run import Uv, UvError

A = TypeVar("A")
T = TypeVar("T")

HEARTBEAT = 10.0
"""Seconds between the lines that show progress."""
RESOLVERS, REQUESTS = 4, 16
"""How many run at once."""
_NOT_FOR_BUILDS = {"constraint-dependencies", "override-dependencies", "exclude-dependencies"}


@dataclass(frozen=True)
class UvSetup:
    """uv as it is to run for a project or a release."""

    uv: Uv
    indexes: indexes.Indexes
    tables: Sequence[Table]
    """uv's settings: the project's, then the machine's."""
    index_lines: Sequence[str] = ()
    """For builds: the indexes that only the project's requirements files name."""
    are_indexes_chosen: bool = True
    """Whether the user has chosen the indexes, so that pip's settings don't count."""

    def require_pips_indexes(self) -> None:
        if not self.are_indexes_chosen:
            indexes.refuse_what_only_pip_knows(self.indexes)


class MachineSetup(NamedTuple):
    """uv with this machine's settings and no project's, and the indexes that it has then."""

    uv: Uv
    indexes: indexes.Indexes


class Session:
    """`say` receives progress and warnings. Leaving the `with` block stops all transfers."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="wheelmoor-")
        self.logins = Logins()
        self.linked: set[str] = set()
        """Texts in which packages name others by their addresses."""
        self.downloaded: list[str] = []
        """The requirements files that the project includes by their URLs."""
        self._private: set[str] = set()
        for text in (*os.environ.values(), *settings.machine_texts()):
            self.hide(text)
        self.say: Callable[[str], None] = lambda line: say(self.redact(line))
        self.warn: Callable[[str], None] = functools.cache(self.say)  # Each warning once.
        self.client = Client(self.logins)
        self._ended = threading.Event()
        self._work: tuple[str, list[Future[Any]]] = "starting", []
        self._details: list[Callable[[], str]] = []
        # setuptools would leave an .egg-info folder in the user's project.
        elsewhere = self.new_folder() / "setuptools.cfg"
        elsewhere.write_text(f"[egg_info]\negg_base = {elsewhere.parent}\n")
        for_backends = build_venvs.variables(self.new_folder()) | {
            "DIST_EXTRA_CONFIG": str(elsewhere)
        }
        self.uv = Uv(self.warn, variables=for_backends)

    def __enter__(self) -> Self:
        def beat() -> None:
            start = time.monotonic()
            while not self._ended.wait(HEARTBEAT):
                doing, futures = self._work
                if futures:
                    doing += f", {sum(f.done() for f in futures)} of {len(futures)} done"
                doing = "; ".join([doing, *(detail() for detail in self._details.copy())])
                self.say(f"still working after {time.monotonic() - start:.0f} s: {doing}")

        threading.Thread(target=beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._scratch.cleanup()

    def redact(self, text: str) -> str:
        """The text with no secret: uv and libraries quote URLs as they are."""
        return urls.redact(text, self._private, self.logins.variables)

    def hide(self, text: str) -> None:
        """The paths of the text's URLs are not to be shown, as the project does not share them."""
        self._private.update(map(urls.public, filter(urls.is_web, urls.WEB_URL.findall(text))))

    def new_folder(self) -> Path:
        """A new empty folder, which only this user can read and which goes when the run ends."""
        return Path(tempfile.mkdtemp(dir=self._scratch.name)).resolve()

    def download(self, url: str) -> bytes:
        """The content of a requirements file that another includes by its URL."""
        self.logins.learn(url)
        file = self.new_folder() / "requirements.txt"
        with file.open("wb") as stream:
            self.client.download(url, stream)
        content = documents.content(file)
        self.downloaded.append(documents.text(content, url))
        return content

    @contextlib.contextmanager
    def showing(self, detail: Callable[[], str]) -> Iterator[None]:
        """Within the block, the lines that show progress have this text too."""
        self._details.append(detail)
        try:
            yield
        finally:
            self._details.remove(detail)

    def in_parallel(
        self, doing: str, work: Callable[[A], T], items: Iterable[A], at_once: int
    ) -> list[T]:
        """The work's result for each item.

        One error names every item that is at fault. But a failure of the network or of uv ends the
        work at once, since the other items would only repeat it.
        """
        pool = ThreadPoolExecutor(at_once)
        try:
            futures = [pool.submit(work, item) for item in items]
            results: list[T] = []
            faults: dict[str, WheelmoorError] = {}
            self._work = doing, futures
            for future in futures:
                try:
                    results.append(future.result())
                except (Unreachable, UvError):
                    raise
                except WheelmoorError as error:
                    faults[str(error)] = error
        except BaseException:
            self.client.cancelled = True
            pool.shutdown(cancel_futures=True)
            self.client.cancelled = False
            raise
        pool.shutdown()
        if len(faults) == 1:
            raise next(iter(faults.values()))
        if faults:
            raise WheelmoorError("\n".join(faults))
        return results

    @functools.cached_property
    def machine(self) -> MachineSetup:
        uv = replace(self.uv, project=self.new_folder())
        uv, found = indexes.with_pips_mirror(uv, indexes.in_use(uv))
        self.logins.learn("\n".join(found.lines))
        return MachineSetup(uv, found)

    @property
    def default_index(self) -> str:
        """PyPI's address, or that of this machine's mirror of it."""
        return self.machine.indexes.urls[0]

    def is_default(self, index: str | None) -> bool:
        """Whether this is PyPI, or this machine's mirror of it."""
        if index is None:
            return False
        return index in self.machine.indexes.urls[:1] or index == indexes.built_in()

    def uv_for_index(self, index: str | None) -> Uv:
        """A uv that asks only this index, whatever a project says. None is the default index."""
        return indexes.with_only(self.machine.uv, self.logins.added_to(index or self.default_index))

    def workspace(self, uv: Uv) -> Path:
        """The root of the workspace that `uv` works in, or else its folder."""
        try:
            return Path(uv.run("workspace", "dir").removesuffix("\n"))
        except UvError:
            return uv.project or Path.cwd()

    def configure(
        self,
        uv: Uv,
        index: str | None,
        files: Iterable[str] = (),
        stdin: bytes = b"",
        *,
        root: Path | None = None,
        is_locked: bool = False,
    ) -> UvSetup:
        """uv with `index` as its default, if that is given, and with the indexes of `files`.

        `root` is that of the workspace, if it is known. With `is_locked`, pip's indexes are checked
        only once a source must be built, because a lock says where its own packages come from.
        """
        self.logins.learn(index or "")
        machines = self.machine.indexes
        uv_alone = indexes.in_use(uv, list(files), stdin)  # uv finds fault with its files here.
        self.logins.learn("\n".join(uv_alone.lines))
        root = root or self.workspace(uv)
        tables = settings.tables(root)
        self.logins.learn_settings([settings.tool(uv.project or Path(), "uv"), *tables])
        if index:
            uv = indexes.with_default(uv, self.logins.added_to(index))
            return UvSetup(
                uv, indexes.Indexes((f"--index-url {index}", *uv_alone.lines[1:])), tables
            )
        uv, found = indexes.with_pips_mirror(uv, uv_alone)
        # The user has chosen the indexes if the project replaces the default one, or names one in
        # its uv settings. An `--extra-index-url` in a requirements file does not count.
        has_own_default = found.urls[:1] != machines.urls[:1]
        are_chosen = has_own_default or settings.names_an_index(settings.of_project(root))
        setup = UvSetup(uv, found, tables, are_indexes_chosen=are_chosen)
        if not is_locked:
            setup.require_pips_indexes()
        return setup

    def for_builds(self, setup: UvSetup) -> UvSetup:
        """The setup for build requirements, to which overrides and constraints don't apply."""
        variables = dict.fromkeys(("UV_OVERRIDE", "UV_EXCLUDE")) | {"UV_RESOLUTION": "highest"}
        variables["UV_CONSTRAINT"] = os.environ.get("UV_BUILD_CONSTRAINT")
        uv = setup.uv.with_variables(variables)
        own = setup.tables[0]
        if own.keys() & _NOT_FOR_BUILDS:
            folder = self.new_folder()
            uv = replace(uv, project=folder)
            kept = {key: own[key] for key in own.keys() - _NOT_FOR_BUILDS - {"workspace"}}
            (folder / "pyproject.toml").write_text(f"[tool]\nuv = {settings.as_toml(kept)}")
        lines = setup.indexes.lines
        configured = (
            lines if lines == self.machine.indexes.lines else indexes.in_use(setup.uv).lines
        )
        return replace(setup, uv=uv, index_lines=[one for one in lines if one not in configured])
