"""The modules that give a wheel's Python code its libraries and the GPU driver.

core/fallback describes the mechanism. A built wheel imports its own module from its first line, so
it works on a plain PYTHONPATH. An environment or a venv has one `.pth` file for all its packages.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from wheelmoor.builder.gpu import inject
from wheelmoor.builder.wheel.by_name import Survey
from wheelmoor.core import fallback
from wheelmoor.core.fallback import first_line
from wheelmoor.core.target import contents

# An import line can't be added to a compiled extension. So the line goes into a wrapper package of
# the same name, which Python prefers, and which then loads the extension.
_WRAPPER = """\
\"""Written by wheelmoor: imports our modules, then gives its place to the extension.\"""
import importlib.util, os.path, sys
file = os.path.join(os.path.dirname(__path__[0]), %a)
spec = importlib.util.spec_from_file_location(__name__, file)
del sys.modules[__name__]
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
"""


def driver_files(site: str, project: str, survey: Survey) -> dict[str, bytes]:
    """The wheel's copy of the driver finder, if it needs one."""
    if not survey.top_level:
        return {}
    name = inject.module_name(project)
    return {f"{site}/{name}.py": inject.module(name, survey.driver, survey.top_level)}


def own_files(site: str, project: str, survey: Survey) -> dict[str, bytes]:
    """The files to add to the user's own package, whose modules are not changed."""
    pth = pth_files(site, _module_for(project).removeprefix(fallback.PREFIX), {project: survey})
    return driver_files(site, project, survey) | pth


def wheel_files(site: str, project: str, survey: Survey) -> dict[str, bytes]:
    """The files to write into a wheel that has `site` to itself."""
    files = driver_files(site, project, survey)
    if survey.for_python:
        files[f"{site}/{_module_for(project)}.py"] = fallback.module(survey.for_python)
    added = [Path(path).stem for path in files]
    for path, source in (_entry_modules(site) if added else {}).items():
        for name in added:
            source = first_line.importing(source, name)
        files[path] = source
    return files


def pth_files(
    site: str,
    name: str,
    surveys: Mapping[str, Survey],
    more: Mapping[str, str] = {},
    folders: Sequence[str] = (),
) -> dict[str, bytes]:
    """The `.pth` file and its module, for a site with these projects. Empty if none needs it.

    `more` are further libraries by name. Any library in `folders` is found too, as is the driver:
    that is for code which no build has seen, such as the user's own while it is being edited.
    """
    paths = dict(more)
    imports_first: dict[str, str] = {}
    for project, survey in surveys.items():
        paths |= survey.for_python
        imports_first |= dict.fromkeys(survey.top_level, inject.module_name(project))
    if not (paths or imports_first or folders):
        return {}
    module, files = f"{fallback.PREFIX}{name}", {}
    if folders:
        driver = f"{module}_driver"
        files[f"{site}/{driver}.py"] = inject.module(driver, "unversioned", ())
        imports_first |= dict.fromkeys(inject.LIBRARIES, driver)
    # The shared module knows every library that the wheels' own modules know. It registers itself
    # under their names, so that Python does not import them too.
    replaced = [_module_for(project) for project, survey in surveys.items() if survey.for_python]
    ending = f"sys.modules.update(dict.fromkeys({replaced!a}, sys.modules[__name__]))\n"
    files[f"{site}/{module}.py"] = fallback.module(paths, folders, imports_first) + ending.encode()
    files[f"{site}/{module}.pth"] = f"import {module}\n".encode()
    return files


def _module_for(project: str) -> str:
    return f"{fallback.PREFIX}for_{project.replace('-', '_')}"


def _entry_modules(site: str) -> dict[str, bytes]:
    """The source of each file that may be the first of the wheel to run."""
    found = contents.modules([Path(site)], top_level_only=True)
    top = [module for module in found if not module.name.startswith(fallback.PREFIX)]
    if pure := [module.file for module in top if not module.is_extension]:
        return {str(file): file.read_bytes() for file in pure if file.suffix == ".py"}
    sources = {}
    for module in top:
        stem = module.file.name.partition(".")[0]
        # A compiled `__init__` gets no wrapper, because nothing can be made to run before it.
        if stem != "__init__":
            wrapper = os.path.join(module.file.parent, stem, "__init__.py")
            sources[wrapper] = (_WRAPPER % module.file.name).encode()
    return sources
