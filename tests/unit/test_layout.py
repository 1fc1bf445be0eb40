"""Imports point one way: tools -> builder -> core. No route leaves state behind in the core."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "python/wheelmoor"
MAY_IMPORT = {"core": {"core"}, "builder": {"builder", "core"}}


def module_name(file):
    """Such as `core.repair.plan`."""
    return ".".join(file.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(file): ast.parse(file.read_bytes()) for file in PACKAGE.rglob("*.py")}


def modules_in(folder):
    found = [name for name in MODULES if f"{name}.".startswith(f"{folder}.")]
    assert len(found) > 10
    return found


def imports(module):
    """Each name that the module imports from wheelmoor, also in functions, with its dotted path."""
    for node in ast.walk(MODULES[module]):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        assert not getattr(node, "level", 0), f"{module} has a relative import"
        for alias in node.names:
            path = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
            if path.startswith("wheelmoor."):
                yield alias.asname or alias.name, path.removeprefix("wheelmoor.")


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_no_layer_imports_one_above_it(layer):
    upwards = [
        f"{module} imports {path}"
        for module in modules_in(layer)
        for _, path in imports(module)
        if path.partition(".")[0] not in MAY_IMPORT[layer]
    ]
    assert upwards == []


def test_repairing_a_venv_needs_nothing_of_pinning():
    """Pinning repairs the venvs of build back ends, so the reverse would be a cycle."""
    pending, reached = modules_in("tools.venv"), set()
    while pending:
        module = pending.pop()
        if module not in reached:
            reached.add(module)
            for _, path in imports(module):
                pending.append(path if path in MODULES else path.rpartition(".")[0])
    assert reached & set(modules_in("tools.pins")) == set()


def test_no_route_sets_a_global_of_the_core():
    """A route passes in what it does differently. A global would reach the next route's user."""
    assignments = []
    for module, tree in MODULES.items():
        from_core = tuple(f"{name}." for name, path in imports(module) if path.startswith("core."))
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                if ast.unparse(node).startswith(from_core):
                    assignments.append(f"{module}:{node.lineno} sets {ast.unparse(node)}")
            elif isinstance(node, ast.Global) and module.startswith("core."):
                assignments.append(f"{module}:{node.lineno} sets {', '.join(node.names)}")
    assert assignments == []
