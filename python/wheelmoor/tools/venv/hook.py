"""`wheelmoor-venv-hook ACTION ARGUMENT...`: what our uv, our Python and a project's shell start.

It runs after every install, so each action imports only what it needs.
"""

import os
import sys

REPAIRING = "WHEELMOOR_REPAIRING"
"""While this environment variable is set, no automatic repair starts.

A repair in a child process would wait for the lock that this process holds.
"""


def main() -> int:
    action, *arguments = sys.argv[1:]
    if action == "repair" and REPAIRING in os.environ:
        return 0
    os.environ[REPAIRING] = "1"
    if action == "repair":
        from wheelmoor.tools.venv import automatic

        return automatic.main(*arguments)
    if action == "repair-pip-build":
        from wheelmoor.tools.venv import pip_builds

        return pip_builds.main(*arguments)
    if action == "copy":
        from wheelmoor.tools.shell import copies

        return copies.main(*arguments)
    if action == "settings":
        from wheelmoor.tools.shell import builds

        return builds.main(*arguments)
    if action == "enter":
        from wheelmoor.tools.shell import enter

        return enter.main(*arguments)
    if action == "write-fallback":
        from wheelmoor.tools.venv import python_fallback

        return python_fallback.write(*arguments)
    raise ValueError(f"there is no action {action}")
