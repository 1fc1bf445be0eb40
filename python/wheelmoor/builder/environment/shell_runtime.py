"""Written by wheelmoor: every Python of a project's shell imports this as it starts.

The venv's pinned packages are links into the store. File permissions do not keep root from writing
through those links, so this module refuses such writes itself.
"""

import os
import site
import sys

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
CHANGES = {"os.chmod", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "os.utime"}


class StoreGuard:
    """An audit hook that refuses writes into the store.

    If the process is pip, the hook first has the linked folder replaced by a copy, so that the
    write can go ahead.
    """

    def __init__(self, store: str, hook: str) -> None:
        self.store, self.hook, self.is_on, self.is_pip = f"{store}/", hook, False, False

    def switch_on(self) -> None:
        if not self.is_on:
            self.is_on = True
            sys.addaudithook(self.audit)

    def find_spec(self, name: str, *_: object) -> None:
        """Turns the guard on when pip is imported. This finder never finds a module."""
        if name == "pip._internal":
            self.is_pip = True
            self.switch_on()

    def audit(self, event: str, arguments: "tuple[Any, ...]") -> None:
        if event == "open" and arguments[2] & WRITING:
            self.check(arguments[0], follows_link=True)
        elif event in CHANGES and not (event == "os.mkdir" and os.path.exists(arguments[0])):
            for path in arguments[: 2 if event == "os.rename" else 1]:
                self.check(path, follows_link=event in ("os.chmod", "os.truncate", "os.utime"))

    def check(self, given: "Any", follows_link: bool) -> None:
        if isinstance(given, int):
            return
        path = os.path.abspath(os.fsdecode(given))
        if not os.path.realpath(path if follows_link else os.path.dirname(path)).startswith(
            self.store
        ):
            return
        link = next(filter(os.path.islink, self.folders_above(path)), None)
        if self.is_pip and link:
            os.spawnv(os.P_WAIT, self.hook, [self.hook, "copy", link])
        if not link or os.path.islink(link):
            raise PermissionError(13, "The Nix store is read-only", path)

    @staticmethod
    def folders_above(path: str) -> "list[str]":
        """The folders between the venv's root and `path`, from the top down."""
        top = os.path.join(sys.prefix, "")
        parts = path[len(top) :].split("/")[:-1] if path.startswith(top) else []
        return [top + "/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


class FullFileLists:
    """Makes importlib.metadata list all the files of a pinned package.

    The package's RECORD in the venv lists only its links, so the files are read from its metadata
    in the store.
    """

    @staticmethod
    def find_spec(*_: object) -> None:
        return None

    @staticmethod
    def find_distributions(context: "Any" = None) -> "tuple[()]":
        """Patches `files` in the module that searches: importlib.metadata or its backport.

        This finder never finds a distribution.
        """
        module = sys.modules[type(context).__module__]
        kind = getattr(module, "PathDistribution", None)
        if kind and "files" not in vars(kind):
            kind.files = property(lambda distribution: FullFileLists.files(module, distribution))
        return ()

    @staticmethod
    def files(module: "Any", distribution: "Any") -> "Any":
        built = distribution.read_text("wheelmoor-pinned")
        if not built:
            return vars(module.Distribution)["files"].__get__(distribution)
        below = "/".join(
            str(distribution.locate_file("")).split("/")[-3:]
        )  # lib/python3.13/site-packages
        found = module.distributions(name=distribution.metadata["Name"], path=[f"{built}/{below}"])
        files = next(iter(found)).files
        for file in files or ():
            file.dist = distribution
        return files


class Preloader:
    """Loads libraries that the user has replaced, before a pinned package finds the store's.

    python/wheelmoor/tools/shell/preload.py has listed them.
    """

    def __init__(self, file: str) -> None:
        with open(file, "rb") as lines:
            modules, *self.libraries = os.fsdecode(lines.read()).split("\n")
        self.modules = modules.split()

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.modules:
            self.modules = []
            import ctypes

            for library in self.libraries:
                ctypes.CDLL(os.path.join(sys.prefix, library), os.RTLD_LOCAL)


def start(store: str, hook: str, pip: str, tools: str, other_sites: "list[str]") -> None:
    """Installs the shell's finders, and extends `sys.path` and PATH.

    `pip`, `tools` and `other_sites` go at the end of those paths, so that the user's own come
    first. `pip` is a folder with that package, for `python -m pip` and a notebook's `%pip`. `tools`
    has the pinned build tools, which meson-python runs when a changed extension is imported.
    `other_sites` are the site-packages of packages from nixpkgs.
    """
    guard = StoreGuard(store, hook)
    sys.meta_path.insert(0, guard)
    sys.meta_path.insert(0, FullFileLists)
    preload = f"{sys.prefix}/.wheelmoor/preload"
    if os.path.exists(preload):
        sys.meta_path.insert(0, Preloader(preload))
    if os.access(pip, os.W_OK):
        guard.switch_on()
    for folder in other_sites:
        site.addsitedir(folder)
    sys.path.append(pip)
    if tools not in os.environ.get("PATH", ""):
        os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}{os.pathsep}{tools}"
