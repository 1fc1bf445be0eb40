"""Some modules can be imported only after another package, which loads their libraries."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

from wheelmoor.core.target import contents
from wheelmoor.core.verify import names, requirements
from wheelmoor.core.verify.package import Package
from wheelmoor.core.verify.python import Request

_Read = Callable[..., list[requirements.Distribution]]


def with_retries(requests: Sequence[Request], everyone: Sequence[Package]) -> list[Request]:
    """Gives each request the modules to import first when one of its imports is retried.

    They are the top-level modules of the packages whose requirements mention the failed package.
    """
    read = functools.cache(requirements.distributions)
    return [
        replace(one, import_first=functools.partial(_mentioning, one.package, everyone, read))
        for one in requests
    ]


def _mentioning(package: Package, everyone: Sequence[Package], read: _Read) -> list[str]:
    own = [distribution.name for distribution in read(package.site, package.files)]
    modules: list[contents.Module] = []
    for other in everyone:
        is_itself = (other.site, other.files) == (package.site, package.files)
        described = read(other.site, other.files)
        if is_itself or not any(requirements.mentions(found, own) for found in described):
            continue
        if other.files is None:
            modules += contents.modules([other.site], top_level_only=True)
        else:
            modules += names.top_level_modules_in(other, other.files)
    return [module.name for module in modules]
