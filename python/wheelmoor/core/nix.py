"""Quotes text as a Nix string or attribute name."""

import json
import re


def string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("${", "\\${")


def key(name: str) -> str:
    """An attribute's name, quoted only if it has to be."""
    return name if re.fullmatch(r"[a-z][\w-]*", name) else string(name)
