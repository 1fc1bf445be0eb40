"""How the core is to word its advice for a venv."""

from wheelmoor.core.settings import Option
from wheelmoor.core.wording import Reader


class VenvReader(Reader):
    """The user of `wheelmoor venv`."""

    how_to_repair = "run `wheelmoor venv`"
    must_declare_dlopen = False
    sees_only_runtime_dependencies = False

    def option(self, name: str, known: Option) -> str:
        # One option leaves a file alone in every step.
        return "--exclude" if name in ("skip_extensions", "keep_execstack") else known.flag

    def where_requirements_go(self) -> str:
        return "the venv"

    def where_libraries_go(self, package: str) -> str:
        return "the shell's `libraries`, or pass its folder as --lib"
