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
_KEPT_FACTS = ("imports", "optional", "relax", "scripts", "unchecked")
_KEPT_SETTINGS = (
    *("allow_mapped", "allow_missing", "dlopen", "environment", "extensions", "modules", "prefix"),
    *("ignore_requirements", "relax", "scripts", "shallow", "site", "skip_extensions", "timeout"),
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


@dataclass
class Seen:
    """What a member's own build has found out, for the release or environment that it joins."""

    libraries: list[str] = field(default_factory=list)
    """The paths of its shared libraries and extensions."""
    unfound: dict[str, list[str]] = field(default_factory=dict)
    """For its files, the libraries that they need or name, and that the build did not have."""
    imports_tkinter: bool = False
    faults: list[dict[str, Any]] = field(default_factory=list)
    """The checks that failed as they would under pip, each with the fields of a Result."""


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
    asked: Sequence[str] = ()
    """For an environment: the projects that the user's own requirements name."""
    helpers: Sequence[str] = ()
    """For an environment: the projects that another wheel requires."""
    deferred: Sequence[str] = ()
    """For an environment: the members that are checked in another one."""
    base: str = ""
    """For an environment: a smaller one, whose leftovers it takes over."""
    tkinter: str = ""
    """For an environment: the site-packages that has tkinter."""
    seen: Seen = field(default_factory=Seen)

    @property
    def name(self) -> str:
        return self.wheel.name if self.wheel else ""

    @property
    def is_member(self) -> bool:
        return self.route in ("member", "own", "uv2nix")

    @property
    def awaits_verdict(self) -> bool:
        """Whether its build passes on the faults that pip's installation would have too."""
        return self.route in ("member", "uv2nix")


def save(plan: Plan) -> None:
    """Leave a member's plan in its output, for whatever will import it."""
    assert plan.wheel
    facts = {key: plan.wheel.facts[key] for key in _KEPT_FACTS if key in plan.wheel.facts}
    document = {
        "route": plan.route,
        "wheel": {"name": plan.wheel.name, "version": plan.wheel.version, "facts": facts},
        "settings": {name: getattr(plan.settings, name) for name in _KEPT_SETTINGS},
        "seen": vars(plan.seen),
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
    settings, wheel = Settings(**document["settings"]), Wheel(**document["wheel"])
    return Plan(settings, wheel, document["route"], seen=Seen(**document["seen"]))
