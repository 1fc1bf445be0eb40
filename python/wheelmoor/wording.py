"""Names settings as the reader knows them: as options at a prompt, as attributes in a Nix build."""

from wheelmoor.settings import OPTIONS, REPAIR, VERIFY

in_nix = False
"""A process has one reader. Its entry point says which."""

# The hooks fill these from a derivation's usual inputs, so advice names those.
_USUAL_INPUTS = {"libraries": "buildInputs", "dependencies": "dependencies"}


def option(name: str) -> str:
    """The field `name` of Settings, for a sentence."""
    known = OPTIONS[name]
    if not in_nix:
        return known.flag
    if attribute := _USUAL_INPUTS.get(name, known.attribute):
        return f"`{attribute}`"
    flags = "wheelRepairFlags" if name in REPAIR else "pythonVerifyFlags" if name in VERIFY else ""
    return f'"{known.flag}" in `{flags}`' if flags else known.flag


def repairing() -> str:
    """How the reader repairs a package."""
    return "use wheelRepairHook" if in_nix else "run `wheelmoor repair`"
