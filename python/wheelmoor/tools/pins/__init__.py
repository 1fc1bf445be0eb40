"""`wheelmoor pin`: uv chooses, and a pin records its choice for Nix. See docs/pins.md.

`project`, `release` and `check` are the entry points. A project's packages come from one of the
readers that `readers` chooses among. `records` describes them, and `pinfile` writes the result.
"""
