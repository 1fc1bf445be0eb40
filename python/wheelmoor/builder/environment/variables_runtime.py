"""Written by wheelmoor: sets environment variables as Python starts."""

import os


def start(search_paths: "dict[str, str]", data_folders: "dict[str, tuple[str, str]]") -> None:
    """Each argument is keyed by a variable's name.

    search_paths: folders to put first.
    data_folders: the usual place of a library's data, and the place to name if that is absent.
    """
    for name, folders in search_paths.items():
        present = os.environ.get(name, "")
        if not present.startswith(folders):  # A parent process may have put them there.
            os.environ[name] = f"{folders}{os.pathsep}{present}" if present else folders
    for name, (usual, ours) in data_folders.items():
        if not os.path.isdir(usual):
            os.environ.setdefault(name, ours)
