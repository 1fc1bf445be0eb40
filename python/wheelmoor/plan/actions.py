"""What a wheel's facts ask for. No route reads a fact's keys for itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wheelmoor.install.edits import Edit, parse_edit
from wheelmoor.plan.model import Wheel
from wheelmoor.repair import gpu_driver


@dataclass(frozen=True)
class Actions:
    """Paths and globs are below site-packages, or are bin/NAME. With no wheel, all are empty."""

    wheel: Wheel | None

    def _fact(self, key: str, default: Any = ()) -> Any:
        return self.wheel.facts.get(key, default) if self.wheel else default

    def _with_tools(self, text: str) -> str:
        for name, path in self.wheel.tools.items() if self.wheel else ():
            text = text.replace(f"@{name}@", path)
        return text

    @property
    def edits(self) -> list[Edit]:
        def prepared(record: Mapping[str, Any]) -> dict[str, Any]:
            changed = {"to": self._with_tools(record["to"])} if "to" in record else {}
            return {**record, **changed}

        return [
            parse_edit(
                prepared(edit)
                | {"alternatives": list(map(prepared, edit.get("alternatives", [{}])))}
                | {"note": self._why_edits_may_not_fit()}
            )
            for edit in self._fact("edits")
        ]

    def _why_edits_may_not_fit(self) -> str:
        if not (self.wheel and (checked := self._fact("checked"))):
            return ""
        first, last, own = (
            [int(number) for number in re.findall(r"\d+", version)[:2]]
            for version in (*checked, self.wheel.version)
        )
        if first <= own <= last:
            return ""
        return (
            f"{self.wheel.name} {self.wheel.version} is {'newer' if own > last else 'older'} than "
            f"the releases that wheelmoor's edits were checked against, {' to '.join(checked)}."
        )

    @property
    def files(self) -> dict[str, bytes]:
        """Those to add."""
        texts = self._fact("files", {})
        files = {name: self._with_tools(text).encode() for name, text in texts.items()}
        if name := self._fact("driver"):
            files[name] = gpu_driver.finder()
        return files

    @property
    def loads_driver(self) -> bool:
        """Whether its edits see to the GPU driver, in place of repair's general rule."""
        return bool(self._fact("driver"))

    @property
    def is_headless(self) -> bool:
        return bool(self._fact("headless"))

    @property
    def leave_out(self) -> list[str]:
        """Files that are not to be installed, if the wheel has them."""
        return list(self._fact("exclude"))

    @property
    def relax(self) -> list[str]:
        return list(self._fact("relax"))

    @property
    def sonames(self) -> dict[str, str]:
        """Libraries, each with the soname that it is to have."""
        return dict(self._fact("sonames", {}))

    @property
    def allow_missing(self) -> list[str]:
        return list(self._fact("optional"))

    @property
    def dlopen(self) -> list[tuple[str, str]]:
        """Pairs of globs: files, and a library that they open by name."""
        opened = [name for edge in self._fact("opens") for name in edge.get("names", ())]
        return [(self._fact("opener"), name) for name in opened]

    @property
    def large_libraries(self) -> list[str]:
        """Packages of nixpkgs that a build gives it, and that a venv's user must add."""
        return list(self._fact("largeLibraries"))

    @property
    def modules(self) -> list[str]:
        """Those to import. If there are none, every top-level one is."""
        return list(self._fact("imports"))

    @property
    def scripts(self) -> list[str]:
        return list(self._fact("scripts"))

    @property
    def skip_extensions(self) -> list[str]:
        return list(self._fact("unchecked"))
