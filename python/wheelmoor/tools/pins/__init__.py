"""`wheelmoor pin`: uv chooses, and a pin records its choice for Nix. See docs/pins.md.

`project`, `release` and `check` are the entry points. They get `Package`s from uv (`resolve`) or
from a lock (`locks`), `records` describes those, and `pinfile` writes the result.
"""
