"""Make prebuilt wheels work under Nix, and prove it during the build.

Each command has a package of its name. What is public is what an `__all__` lists.
"""

import sys

from wheelmoor._moved import Redirect
from wheelmoor.errors import UsageError, WheelmoorError

__all__ = ["UsageError", "WheelmoorError"]

sys.meta_path.append(Redirect())
