"""Calls hooks of a PEP 517 back end, in a source's folder and among its build requirements.

Arguments: the question as JSON, and the folder for answers. It imports nothing of wheelmoor's.
"""

import functools
import importlib
import json
import os
import sys
from pathlib import Path


def main() -> None:
    question, answers = json.loads(sys.argv[1]), sys.argv[2]
    sys.path[:0] = map(os.path.abspath, question["backend-path"])
    module, _, attribute = question["build-backend"].partition(":")
    path = filter(None, attribute.split("."))
    backend = functools.reduce(getattr, path, importlib.import_module(module))
    requires = []
    for name in question["hooks"]:
        if name.startswith("prepare_metadata"):
            getattr(backend, name)(answers)
        elif hasattr(backend, name):
            requires += getattr(backend, name)()
    Path(answers, "requires.json").write_text(json.dumps(requires))


if __name__ == "__main__":
    main()
