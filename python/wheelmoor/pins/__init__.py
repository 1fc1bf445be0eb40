"""The maintainers' updater: turns a release on a package index into a pin file for Nix.

`update` and `check` are the two entry points. docs/pins.md describes the file.
"""

__all__: list[str] = []
