"""A wheel that opens NVIDIA's driver gets a copy of driver.py, which its modules call first."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from wheelmoor.repair import python_dlopen
from wheelmoor.target import contents

COPY = "_wheelmoor_driver"
# CUDA's run time opens the driver for whoever links it.
_LEADS_TO_IT = re.compile(r"lib(cuda|cudart(-\w+)?|nvidia-ml)\.so")
# No line can be added to an extension. But Python prefers a package of the same name.
_WRAPPER = """\
\"""From `wheelmoor repair`: loads the GPU driver, then gives its place to the extension.\"""
import importlib.util, os.path, sys
file = os.path.join(os.path.dirname(__path__[0]), %a)
spec = importlib.util.spec_from_file_location(__name__, file)
del sys.modules[__name__]
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
"""


def finder() -> bytes:
    return (Path(__file__).parents[1] / "driver.py").read_bytes()


def changes(
    names: Collection[str], site: str, own: Collection[str], planned: Mapping[str, bytes]
) -> dict[str, bytes]:
    """The new sources, if the wheel's files hold such `names`. The copies come first.

    `own` are its files, and `planned` the sources that repair has for some of them already.
    """
    if not any(map(_LEADS_TO_IT.match, names)):
        return {}
    found = contents.modules([Path(site).resolve()], top_level_only=True)
    top = [module for module in found if str(module.file) in own and COPY not in module.name]
    sources = {}
    for module in [module for module in top if not module.is_extension] or top:
        file = _runs_first(module)
        if not file.exists():
            source = (_WRAPPER % module.file.name).encode()
        elif file.suffix == ".py" and str(file) in own:
            source = planned.get(str(file)) or file.read_bytes()
        else:  # A compiled `__init__`, or another wheel's package.
            continue
        if file.stem == "__init__":
            name = f"{module.name}.{COPY}"
        else:  # Its folder may hold those of other wheels too.
            name = f"{module.name.removesuffix(file.stem)}{COPY}_{file.stem}"
        line = f"__import__({name!a}, fromlist=['load']).load({'libcuda.so' in names})"
        sources[str(file.with_name(f"{name.rpartition('.')[2]}.py"))] = finder()
        sources[str(file)] = python_dlopen.beginning_with(source, line)
    return {p: new for p, new in sources.items() if not _holds(Path(p), new)}


def _runs_first(module: contents.Module) -> Path:
    """The module's own file, or for an extension that of the package which goes before it."""
    stem = module.file.name.partition(".")[0]
    if module.is_extension and stem != "__init__":
        return module.file.with_name(stem) / "__init__.py"
    return module.file


def _holds(file: Path, source: bytes) -> bool:
    return file.is_file() and file.read_bytes() == source
