"""Written by wheelmoor: huggingface_hub takes the pinned models from the store.

The store can't be used as the library's cache folder. There is only one such folder, and it must be
writable for other models. The library would also still ask the hub for each file, and follow a
branch that has moved. So this module wraps the few functions through which all loaders reach a
model. The wrappers answer for pinned models, and pass on every other call.

This runs on Python 3.7 or later.
"""

from __future__ import annotations

import filecmp
import functools
import inspect
import os
import shutil
import sys
from typing import Any, Iterator


class Model:
    """Each public method stands in for huggingface_hub's function of that name.

    It takes that function's arguments by their names, and ignores those about the transfer.
    """

    def __init__(
        self, name: str, folder: str, commit: str, revision: str, info: dict[str, str]
    ) -> None:
        self.name, self.folder, self.commit, self.info = name, folder, commit, info
        self.revisions = (None, "main", revision, commit)

    def hf_hub_download(
        self, filename: str, subfolder: str | None = None, local_dir: Any = None, **_: object
    ) -> str:
        file = f"{subfolder}/{filename}" if subfolder else filename
        if not self.file_exists(file):
            raise self._absent(file)
        return self._copy(file, local_dir) if local_dir else os.path.join(self.folder, file)

    def snapshot_download(
        self,
        allow_patterns: Any = None,
        ignore_patterns: Any = None,
        local_dir: str | None = None,
        **_: object,
    ) -> str:
        if not local_dir:
            return self.folder
        utils: Any = sys.modules["huggingface_hub.utils"]
        for file in utils.filter_repo_objects(
            self.list_repo_files(), allow_patterns=allow_patterns, ignore_patterns=ignore_patterns
        ):
            self._copy(file, local_dir)
        return os.path.realpath(os.path.expanduser(local_dir))

    def try_to_load_from_cache(self, filename: str, **_: object) -> str | None:
        return os.path.join(self.folder, filename) if self.file_exists(filename) else None

    def file_exists(self, filename: str, **_: object) -> bool:
        path = os.path.normpath(os.path.join(self.folder, filename))
        return path.startswith(f"{self.folder}/") and os.path.isfile(path)

    def list_repo_files(self, **_: object) -> list[str]:
        return [path for path in self._paths("", True) if self.file_exists(path)]

    def list_repo_tree(
        self, path_in_repo: str | None = None, recursive: bool = False, **_: object
    ) -> Iterator[Any]:
        api: Any = sys.modules["huggingface_hub.hf_api"]
        for path in self._paths((path_in_repo or "").strip("/"), recursive):
            if self.file_exists(path):
                yield api.RepoFile(path=path, size=self._size(path), oid="")
            else:
                yield api.RepoFolder(path=path, oid="")

    def model_info(self, **_: object) -> Any:
        api: Any = sys.modules["huggingface_hub.hf_api"]
        siblings = [{"rfilename": f, "size": self._size(f)} for f in self.list_repo_files()]
        counts = {"downloads": 0, "likes": 0, "private": False}  # Releases before 0.23 need these.
        known = {"id": self.name, "modelId": self.name, "sha": self.commit, "tags": []}
        return api.ModelInfo(siblings=siblings, **known, **counts, **self.info)

    def resolve_revision(self, repo_id: str, revision: str | None = None, **_: object) -> Any:
        api: Any = sys.modules["huggingface_hub.hf_api"]
        # The result keeps the requested revision and the repository, because a caller may reuse it
        # for another model, such as an adapter's base model.
        return api.ResolvedRevision(self.commit, getattr(revision, "initial", revision), repo_id)

    def _paths(self, folder: str, recursive: bool) -> Iterator[str]:
        place = os.path.join(self.folder, folder)
        for name in sorted(os.listdir(place)) if os.path.isdir(place) else []:
            yield os.path.join(folder, name)
            if recursive:
                yield from self._paths(os.path.join(folder, name), True)

    def _size(self, file: str) -> int:
        return os.path.getsize(os.path.join(self.folder, file))

    def _copy(self, file: str, local_dir: Any) -> str:
        source = os.path.join(self.folder, file)
        target = os.path.join(os.path.realpath(os.path.expanduser(local_dir)), file)
        if not (os.path.isfile(target) and filecmp.cmp(source, target)):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            partial = f"{target}.{os.urandom(8).hex()}.incomplete"
            os.replace(shutil.copyfile(source, partial), target)
        return target

    def _absent(self, file: str) -> Exception:
        """The error for a file that the pinned model lacks.

        Loaders ask for files that are optional. They all handle this error, because the library
        raises it in offline mode.
        """
        utils: Any = sys.modules["huggingface_hub.utils"]
        error: Exception = utils.LocalEntryNotFoundError(
            f"The model {self.name} is pinned without {file}. If the model has that file, list it "
            "in the model's `files` under [tool.wheelmoor], and run `wheelmoor pin`."
        )
        return error


FUNCTIONS = {
    "huggingface_hub.file_download": ("hf_hub_download", "try_to_load_from_cache"),
    "huggingface_hub._snapshot_download": ("snapshot_download",),
    "huggingface_hub.hf_api": (
        *("file_exists", "list_repo_files", "list_repo_tree", "model_info", "resolve_revision"),
    ),
}
MODELS: dict[str, Model] = {}


def pin(models: dict[str, dict[str, Any]]) -> None:
    """`models` has the arguments of each Model, by its name. The hub ignores a name's case."""
    MODELS.update({name.lower(): Model(name, **one) for name, one in models.items()})


def change(module: dict[str, Any]) -> None:
    """Wraps a module's functions so that they answer for pinned models.

    Each module in FUNCTIONS calls this from its last line, and passes its globals.
    """
    # An older huggingface_hub lacks some of the functions, so only those present are wrapped.
    for name in module.keys() & FUNCTIONS[module["__name__"]]:
        # The functions of hf_api are bound methods of `api`, an instance of HfApi. So the class's
        # method is wrapped, and the function is then bound again.
        if module["__name__"].endswith(".hf_api"):
            setattr(module["HfApi"], name, _answering(getattr(module["HfApi"], name), name))
            module[name] = getattr(module["api"], name)
        else:
            module[name] = _answering(module[name], name)


def _answering(real: Any, name: str) -> Any:
    parameters = list(inspect.signature(real).parameters)

    @functools.wraps(real)
    def function(*arguments: Any, **keywords: Any) -> Any:
        given = {**dict(zip(parameters, arguments)), **keywords}
        given.pop("self", None)
        model = MODELS.get(str(given.get("repo_id")).lower())
        if (
            model
            and given.get("repo_type") in (None, "model")
            and given.get("revision") in model.revisions
            # A dry run asks what the hub would send, so the real function answers it.
            and not given.get("dry_run")
        ):
            return getattr(model, name)(**given)
        return real(*arguments, **keywords)

    return function
