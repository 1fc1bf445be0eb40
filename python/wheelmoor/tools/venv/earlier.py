"""Saves each package's result, so that installing a new package does not examine torch again."""

import contextlib
import json
import os
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from wheelmoor.builder.wheel.by_name import Survey
from wheelmoor.core import library_names
from wheelmoor.tools.venv import state
from wheelmoor.tools.venv.plans import Planner

_FILE = "packages.json"


@dataclass(frozen=True)
class Result:
    """What a run found for a package that had no problem."""

    survey: Survey
    used: Collection[str]
    """The folders on the package's search paths, and the libraries that it finds by name."""


def still_true(planner: Planner) -> dict[str, Result]:
    """Returns the saved results that are still valid, by project name.

    A package's result is valid while the package and everything that it may use are unchanged.
    """
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        saved = json.loads((state.home(planner.venv) / _FILE).read_bytes())
        stamps = {project.name: project.stamp for project in planner.installed}
        providers = _providers(planner)
        if (
            saved["settings"] == _settings(planner)
            and saved["providers"].items() <= providers.items()
        ):
            new = providers.keys() - saved["providers"].keys()
            offered = {_stem(path) for name in new for path in planner.libraries[name]}
            results = {
                name: Result(Survey(**one["survey"]), one["used"])
                for name, one in saved["results"].items()
                if one["stamp"] == stamps.get(name) and new.isdisjoint(planner.requires[name])
            }
            return {n: one for n, one in results.items() if offered.isdisjoint(_lacks(one.survey))}
    return {}


def save(planner: Planner, results: Mapping[str, Result]) -> None:
    stamps = {project.name: project.stamp for project in planner.installed}
    described = {
        name: {"stamp": stamps[name], "survey": asdict(one.survey), "used": sorted(one.used)}
        for name, one in results.items()
    }
    saved = {"settings": _settings(planner), "providers": _providers(planner), "results": described}
    state.save(planner.venv, _FILE, saved)


def _settings(planner: Planner) -> str:
    return state.digest(planner.venv, (planner.store, planner.choices))


def _providers(planner: Planner) -> dict[str, str]:
    """The stamp of each project that has libraries."""
    return {p.name: p.stamp for p in planner.installed if planner.libraries[p.name]}


def _lacks(survey: Survey) -> set[str]:
    names = [name for lacking in survey.unfound.values() for name in lacking]
    return set(map(_stem, [*names, *survey.unfound_for_python]))


def _stem(path: str) -> str:
    return library_names.stem(os.path.basename(path))
