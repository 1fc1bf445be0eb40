"""The packages in a venv, going by its dist-info folders."""

import re
from pathlib import Path
from typing import NamedTuple

from wheelmoor.tools.venv import needs


class Distribution(NamedTuple):
    info: Path
    """Its dist-info folder."""

    @property
    def name(self) -> str:
        return re.sub(r"[_.]+", "-", self.info.stem.partition("-")[0]).lower()

    @property
    def version(self) -> str:
        return self.info.stem.partition("-")[2]

    @property
    def is_from_store(self) -> bool:
        return (self.info / needs.PINNED).exists()

    @property
    def is_from_index(self) -> bool:
        return not (self.info / "direct_url.json").exists()


def in_site(site: Path) -> dict[str, Distribution]:
    return {found.name: found for found in map(Distribution, sorted(site.glob("*.dist-info")))}
