"""The first line of a Python script."""

import os
import re
import shlex

_LONGEST = 127  # Linux before 5.1 reads only this many bytes of a `#!` line.


def shebang(python: str, option: str = "") -> bytes:
    """The lines that make a script start with this interpreter, whatever its path holds."""
    words = [python, option] if option else [python]
    plain = os.fsencode(f"#!{' '.join(words)}\n")
    if len(plain) <= _LONGEST and not re.search(r"\s", python):
        return plain
    # The kernel would split this path at a space or cut it short, so /bin/sh starts Python from
    # line 2. Python skips the form feed and reads that line as a comment, so the script may still
    # begin with `from __future__`.
    return os.fsencode(f'#!/bin/sh\n\f# 2>/dev/null; exec {shlex.join(words)} "$0" "$@"\n')
