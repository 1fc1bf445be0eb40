"""The first line of a Python script."""

import os
import re
import shlex

_LONGEST = 127  # What Linux before 5.1 reads.


def shebang(python: str, option: str = "") -> bytes:
    """The lines that make a script start with this interpreter, whatever its path holds."""
    words = [python, option] if option else [python]
    plain = os.fsencode(f"#!{' '.join(words)}\n")
    if len(plain) <= _LONGEST and not re.search(r"\s", python):
        return plain
    # The kernel would split or cut this path, so the shell runs line 2. To Python, which skips the
    # form feed, that is a comment, after which `from __future__` may still come.
    return os.fsencode(f'#!/bin/sh\n\f# 2>/dev/null; exec {shlex.join(words)} "$0" "$@"\n')
