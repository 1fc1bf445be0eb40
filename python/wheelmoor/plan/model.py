"""A plan: a wheel with its facts, and the settings of the user and the route."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from wheelmoor.settings import Settings

Route = Literal["package", "member", "own", "uv2nix", "environment"]
"""How a package is built, which decides where its Python is checked and how advice reaches it.

- package: by itself, as a release or with the hooks alone; or by hand.
- member: as one wheel of a pin. Its release or environment imports it, with the others.
- own: the same, for the user's own code, whose commands must work too.
- uv2nix: the same, in uv2nix's package set.
- environment: a tree of links to members, which has no files of its own to check.
"""

_FILE = "nix-support/wheelmoor-plan.json"
# What importing a member later takes. More would keep build tools in its closure.
_KEPT_FACTS = ("imports", "relax", "scripts", "unchecked")
_KEPT_SETTINGS = (
    *("allow_mapped", "dlopen", "environment", "extensions", "ignore_requirements", "modules"),
    *("prefix", "relax", "scripts", "shallow", "site", "skip_extensions", "timeout"),
)


@dataclass(frozen=True)
class Wheel:
    name: str
    version: str
    facts: Mapping[str, Any]
    """Those that apply to it; docs/facts.md lists the keys. `scripts` are whole paths, and `opens`
    has only what can be found: no entry `from` a project that is absent."""
    tools: Mapping[str, str] = field(default_factory=dict)
    """The programs that its facts name as @cc@, @cxx@ and @ninja@."""
    driver_finder: str = ""
    """The path of driver.py, if its facts ask for a copy."""


@dataclass(frozen=True)
class Plan:
    settings: Settings
    wheel: Wheel | None = None
    """None for a package that we know only by its settings."""
    route: Route = "package"
    members: Sequence["Plan"] = ()
    """The wheels whose imports this package or environment makes."""
    unsettled: Sequence[str] = ()
    """For an environment: the projects that no resolver chose, so that bounds on them count."""

    @property
    def is_member(self) -> bool:
        return self.route in ("member", "own", "uv2nix")


def save(plan: Plan) -> None:
    """Leave a member's plan in its output, for whatever will import it."""
    assert plan.wheel
    facts = {key: plan.wheel.facts[key] for key in _KEPT_FACTS if key in plan.wheel.facts}
    document = {
        "route": plan.route,
        "wheel": {"name": plan.wheel.name, "version": plan.wheel.version, "facts": facts},
        "settings": {name: getattr(plan.settings, name) for name in _KEPT_SETTINGS},
    }
    file = Path(plan.settings.prefix, _FILE)
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(document))


def load(output: str) -> Plan | None:
    """The plan that `save` left there. A package that took a member's place has none."""
    file = Path(output, _FILE)
    if not file.is_file():
        return None
    document = json.loads(file.read_bytes())
    return Plan(Settings(**document["settings"]), Wheel(**document["wheel"]), document["route"])
