"""Writes text as Nix code that means that text."""

import json


def string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("${", "\\${")
