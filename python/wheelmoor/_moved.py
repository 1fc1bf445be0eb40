"""Keeps the module paths of earlier releases importable. Each is its successor, not a copy."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "audit": "repair.audit",
    "bytecode": "install.bytecode",
    "bytecode_child": "target.bytecode_child",
    "choose": "repair.choose",
    "elf": "repair.elf",
    "findings": "repair.findings",
    "forwarder": "unshadow.forwarder",
    "imports": "verify",
    "imports_child": "target.imports_child",
    "installed": "target.contents",
    "interpreter": "target.interpreter",
    "interpreter_child": "target.interpreter_child",
    "journal": "repair.journal",
    "libraries": "repair.libraries",
    "links": "repair.links",
    "patch": "repair.write",
    "plan": "repair.plan",
    "pytest_settings": "unshadow.pytest_settings",
    "requirements": "verify.requirements",
    "rewrite": "repair.rewrite",
    "searchpath": "repair.searchpath",
    "stash": "unshadow.stash",
    "supervise": "verify.supervise",
    "tree": "repair.tree",
    "unzip": "install.unzip",
}


class Redirect:
    """A finder and loader for `sys.meta_path`."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != __package__ or module not in MOVED:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]  # importlib.abc is slow to import.

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        successor = MOVED[module.__name__.partition(".")[2]]
        sys.modules[module.__name__] = importlib.import_module(f"{__package__}.{successor}")
