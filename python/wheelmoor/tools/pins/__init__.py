"""`wheelmoor pin`: uv chooses, and a pin records its choice for Nix. See docs/pins.md.

`project`, `release` and `check` are the entry points. A project goes through one pipeline:

1. `inputs`: the project's own tool chooses the files, from a lock or by resolving.
2. `index` and `sources`: each file's metadata is read.
3. `graph`: one walk of that metadata, from the project's requirements, gives edges and parts.
4. `file`: the result is recorded, checked and written.

wheelmoor.builder.pin reads the project's requirements and walks them, since a build does so too.
"""
