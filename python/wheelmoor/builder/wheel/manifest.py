"""What one wheel's build leaves in its output, for the release or environment that it joins.

A wheel is built with only the wheels that can give it a library, so its Python can't be imported
there. Nor can its build judge a failure: that depends on the wheel's role among the others.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from wheelmoor.builder.wheel.by_name import Survey
from wheelmoor.builder.wheel.facts import Wheel
from wheelmoor.builder.wheel.plan import Plan
from wheelmoor.core.remedy import Remedy
from wheelmoor.core.settings import Settings
from wheelmoor.core.verify.observations import Observation

_FILE = "nix-support/wheelmoor-manifest.json"
# Only the facts and settings that the later import checks need are saved. Others hold store paths,
# which would keep build tools in the wheel's closure.
_KEPT_FACTS = ("excused", "imports", "optional", "relax", "scripts")
_KEPT_SETTINGS = (
    *("allow_mapped", "allow_missing", "dlopen", "environment", "exclude", "extensions", "modules"),
    *("ignore_requirements", "prefix", "relax", "scripts", "shallow", "site", "skip_extensions"),
    "timeout",
)


@dataclass(frozen=True)
class Manifest:
    plan: Plan
    survey: Survey
    failures: Sequence[Observation]
    """The failures from repairing the wheel and from checking its files."""
    unfit_edits: Sequence[tuple[str, str]] = ()
    """The name and the file of each optional edit of its facts that did not fit."""

    @property
    def name(self) -> str:
        return self.plan.wheel.name


def save(manifest: Manifest) -> None:
    wheel, settings = manifest.plan.wheel, manifest.plan.given
    facts = {key: wheel.facts[key] for key in _KEPT_FACTS if key in wheel.facts}
    document = {
        "wheel": {"name": wheel.name, "version": wheel.version, "facts": facts},
        "settings": {name: getattr(settings, name) for name in _KEPT_SETTINGS},
        "survey": asdict(manifest.survey),
        "failures": list(map(asdict, manifest.failures)),
        "unfit_edits": manifest.unfit_edits,
    }
    file = Path(settings.prefix, _FILE)
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(document))


def load(outputs: Iterable[str]) -> list[Manifest]:
    """Reads the manifest of each output that has one.

    A package that an override has put in a wheel's place has no manifest, and is left out.
    """
    manifests = []
    for file in (Path(output, _FILE) for output in outputs):
        if file.is_file():
            saved = json.loads(file.read_bytes())
            plan = Plan(Wheel(**saved["wheel"]), Settings(**saved["settings"]))
            failures = list(map(_observation, saved["failures"]))
            manifests.append(
                Manifest(plan, Survey(**saved["survey"]), failures, saved["unfit_edits"])
            )
    return manifests


def _observation(fields: dict[str, Any]) -> Observation:
    remedies = tuple(Remedy.of(key, **dict(details)) for key, details in fields["remedies"])
    return replace(Observation(**fields), remedies=remedies)
