"""The three setup hooks: repair ELF files, verify imports, and move the source aside.

It works on any installed package, and imports nothing from `builder` or `tools`.
"""
