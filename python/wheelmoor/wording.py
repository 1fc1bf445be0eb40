"""Names settings as the reader knows them: as options at a prompt, as attributes in a Nix build."""

from typing import Literal

from wheelmoor.settings import OPTIONS, REPAIR, VERIFY

reader: Literal["command", "venv", "package", "project", "uv2nix"] = "command"
"""A process has one reader. Its entry point says which."""

# The hooks fill these from a derivation's usual inputs, so advice names those.
_USUAL_INPUTS = {"libraries": "buildInputs", "dependencies": "dependencies"}
# In a venv, one option leaves a file alone in every step.
_IN_A_VENV = {"skip_extensions": "exclude", "keep_execstack": "exclude"}


def in_nix() -> bool:
    return reader not in ("command", "venv")


def option(name: str) -> str:
    """The field `name` of Settings, for a sentence."""
    known = OPTIONS[_IN_A_VENV.get(name, name) if reader == "venv" else name]
    if not in_nix():
        return known.flag
    if attribute := _USUAL_INPUTS.get(name, known.attribute):
        return f"`{attribute}`"
    flags = "wheelRepairFlags" if name in REPAIR else "pythonVerifyFlags" if name in VERIFY else ""
    return f'"{known.flag}" in `{flags}`' if flags else known.flag


def repairing() -> str:
    """How the reader repairs a package."""
    if in_nix():
        return "use wheelRepairHook"
    return "run `wheelmoor venv`" if reader == "venv" else "run `wheelmoor repair`"


def requirements() -> str:
    """Where the reader adds a Python package."""
    if reader in ("command", "package"):
        return f"the runtime dependencies ({option('dependencies')})"
    return "the venv" if reader == "venv" else "your requirements"


def libraries(project: str) -> str:
    """Where the reader adds a package of nixpkgs, whose libraries a project is to get."""
    if reader == "venv":
        return "the shell's `libraries`, or pass its folder as --lib"
    if reader == "project":
        return f"`libraries.{project}`"
    return f"the inputs ({option('libraries')})"


def some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
