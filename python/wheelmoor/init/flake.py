"""The flake.nix that `init` writes, and the wheelmoor that it points at."""

import contextlib
import json
import os
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from wheelmoor import nix
from wheelmoor.errors import UsageError


def origin(given: str | None) -> str:
    """The flake reference of this wheelmoor. Nix does not tell an app where it came from."""
    found = given or os.environ.get("WHEELMOOR") or _installed_from() or os.getenv("WHEELMOOR_COPY")
    if not found:
        raise UsageError(
            "cannot tell where this wheelmoor came from. Give its flake reference, such as "
            "--wheelmoor git+file:///path/to/wheelmoor."
        )
    if os.path.isdir(found):
        folder = Path(found).resolve()
        return ("git+file://" if (folder / ".git").exists() else "path:") + quote(str(folder))
    parts = urlsplit(found)
    if parts.password or (parts.username and "http" in parts.scheme):
        raise UsageError(
            "wheelmoor's flake reference holds a login, which must not go into flake.nix. "
            "Give --wheelmoor without it, and the login to git's credential helper."
        )
    return found


def _installed_from() -> str | None:
    """Where pip or uv took it from."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        if text := metadata.distribution("wheelmoor").read_text("direct_url.json"):
            recorded = json.loads(text)
            if "vcs_info" in recorded:
                return f"git+{recorded['url']}"
            if "dir_info" in recorded:
                return unquote(urlsplit(recorded["url"]).path)
    return None


def text(
    wheelmoor: str, systems: Sequence[str], python: str, extras: Sequence[str], predicate: str
) -> str:
    """`extras` are those of production, and `predicate` is a name in wheelmoor's `lib`."""
    return f"""\
{{
  inputs.wheelmoor.url = {nix.string(wheelmoor)};
  inputs.nixpkgs.follows = "wheelmoor/nixpkgs";

  outputs =
    {{ nixpkgs, wheelmoor, ... }}:
    let
      projectFor =
        system:
        let
          pkgs = import nixpkgs {{
            inherit system;
            overlays = [ wheelmoor.overlays.default ];
            config.allowUnfreePredicate = wheelmoor.lib.{predicate};
          }};
        in
        pkgs.python{python.replace(".", "")}.pkgs.buildPinnedEnv {{
          pins = ./wheels.json;
          src = ./.;
          # libraries.pyyaml = [ pkgs.libyaml ];
          # programs = [ pkgs.ffmpeg-headless ];
        }};

      production = project: project.override {{ groups = [ ]; extras = {_list(extras)}; }};
      each = output: nixpkgs.lib.genAttrs {_list(systems)} (system: output (projectFor system));
    in
    {{
      packages = each (project: {{ default = production project; }});
      apps = each (project: {{
        default = (production project).app;
        inherit (wheelmoor.apps.${{project.system}}) pin;
      }});
      devShells = each (project: {{ default = project.shell; }});
      checks = each (project: {{ default = project.check; }});
    }};
}}
"""


def _list(items: Sequence[str]) -> str:
    return " ".join(["[", *map(nix.string, items), "]"])
