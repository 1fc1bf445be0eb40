"""Makes an environment's huggingface_hub call models_runtime.py.

A line with that call is appended to three of huggingface_hub's modules. An import hook would not
work under pytest: huggingface_hub has a pytest plugin, so pytest loads the library through its own
hook, which it puts first.
"""

from collections.abc import Mapping
from pathlib import Path

from wheelmoor.builder.environment import libraries, models_runtime
from wheelmoor.builder.wheel.install import bytecode
from wheelmoor.core import fallback, record
from wheelmoor.core.repair import journal
from wheelmoor.core.target import interpreter

_MODULE = f"{fallback.PREFIX}models"
_LAST_LINE = f'\n__import__("{_MODULE}").change(globals())  # wheelmoor: the pinned models.\n'


def connect(prefix: Path, site: Path, python: str, models: Mapping[str, object]) -> None:
    """`models` is the argument of `pin` in models_runtime.py."""
    names = [f"{module.replace('.', '/')}.py" for module in models_runtime.FUNCTIONS]
    names = [name for name in names if (site / name).is_file()]
    if not (models and names):
        return
    libraries.make_real_folders(
        prefix, [site / "__pycache__", site / "huggingface_hub/__pycache__"]
    )
    for name in names:
        journal.replace_file(str(site / name), (site / name).read_bytes() + _LAST_LINE.encode())
    for file in site.glob("huggingface_hub-*.dist-info/RECORD"):
        record.rehash(file, [site / name for name in names])
    source = Path(models_runtime.__file__).read_text()
    (site / f"{_MODULE}.py").write_text(f"{source}\n\npin({dict(models)!a})\n")
    changed = [*names, f"{_MODULE}.py"]
    bytecode.compile_files(site, changed, interpreter.inspect(python), 1, is_final=True)
