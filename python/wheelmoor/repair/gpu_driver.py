"""A wheel that opens NVIDIA's driver gets a copy of driver.py, which its modules call first."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from wheelmoor.repair import python_dlopen
from wheelmoor.target import contents

COPY = "_wheelmoor_driver"
# CUDA's run time opens the driver for whoever links it.
_LEADS_TO_IT = re.compile(r"lib(cuda|cudart(-\w+)?|nvidia-ml)\.so")


def finder() -> bytes:
    return (Path(__file__).parents[1] / "driver.py").read_bytes()


def changes(
    names: Collection[str], site: str, own: Collection[str], planned: Mapping[str, bytes]
) -> dict[str, bytes]:
    """The new sources, if the wheel's files hold such `names`. The copies come first.

    `own` are its modules, and `planned` the sources that repair has for some of them already.
    """
    if not any(map(_LEADS_TO_IT.match, names)):
        return {}
    sources = {}
    for module in contents.modules([Path(site).resolve()], top_level_only=True):
        path = str(module.file)
        if path in own and COPY not in module.name:
            if module.file.stem == "__init__":
                name = f"{module.name}.{COPY}"
            else:  # Its folder may hold those of other wheels too.
                name = f"{module.name.removesuffix(module.file.stem)}{COPY}_{module.file.stem}"
            line = f"__import__({name!a}, fromlist=['load']).load({'libcuda.so' in names})"
            source = planned.get(path) or module.file.read_bytes()
            sources[str(module.file.with_name(f"{name.rpartition('.')[2]}.py"))] = finder()
            sources[path] = python_dlopen.beginning_with(source, line)
    return {p: new for p, new in sources.items() if not _holds(Path(p), new)}


def _holds(file: Path, source: bytes) -> bool:
    return file.is_file() and file.read_bytes() == source
