"""Names a setting or a remedy as the reader knows it: as an option, or as an attribute in Nix."""

from collections.abc import Sequence

from wheelmoor.core.settings import OPTIONS, REPAIR, VERIFY, Option


class Reader:
    """Someone at a prompt. Other readers change what they know by another name."""

    files_shown: int | None = None
    """How many files a message lists for one problem."""
    how_to_repair = "run `wheelmoor repair`"
    where_tkinter_goes = "the interpreter's packages"
    must_declare_dlopen = True
    """Whether it takes a second setting to have a library found when Python opens it by name."""
    sees_only_runtime_dependencies = True
    """Whether there are build tools and check inputs that an import does not see."""

    def option(self, name: str, known: Option) -> str:
        return known.flag

    def where_requirements_go(self) -> str:
        return f"the runtime dependencies ({option('dependencies')})"

    def where_libraries_go(self, package: str) -> str:
        return f"the inputs ({option('libraries')})"


class NixReader(Reader):
    """The author of a derivation that uses the hooks."""

    files_shown = 1  # Nix shows only the end of a log.
    how_to_repair = "use wheelRepairHook"

    def option(self, name: str, known: Option) -> str:
        # The hooks fill these two from a derivation's usual inputs.
        usual = {"libraries": "buildInputs", "dependencies": "dependencies"}
        if attribute := usual.get(name, known.attribute):
            return f"`{attribute}`"
        if name in REPAIR:
            return f'"{known.flag}" in `wheelRepairFlags`'
        if name in VERIFY:
            return f'"{known.flag}" in `pythonVerifyFlags`'
        return known.flag


reader = Reader()
"""A process has one reader. Its entry point says which."""


def option(name: str) -> str:
    """The field `name` of Settings, for a sentence."""
    return reader.option(name, OPTIONS[name])


def repairing() -> str:
    return reader.how_to_repair


def some(names: Sequence[str], most: int) -> str:
    """For example `a, b and 3 more`."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def count(number: int, noun: str) -> str:
    """For example `1 file` or `2 files`."""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
