"""The flake.nix that `init` writes, and the wheelmoor that it points at."""

import contextlib
import json
import os
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from wheelmoor.core import nix
from wheelmoor.core.errors import UsageError
from wheelmoor.tools.pins import repository
from wheelmoor.tools.pins.file.pinfile import Pin
from wheelmoor.tools.pins.index import urls

NIXPKGS = "github:NixOS/nixpkgs/nixos-26.11"
"""The current stable release. The templates and README.md name it too."""
_SHORTEST_TOKEN, _LONGEST_WORD = 8, 15
_NIX_PARAMETERS = {
    *("allRefs", "dir", "exportIgnore", "host", "keytype", "lastModified", "lfs", "name"),
    *("narHash", "publicKey", "publicKeys", "ref", "rev", "revCount", "shallow", "submodules"),
    "verifyCommit",
}
"""The query parameters that Nix reads in a flake reference. It sends any others to the server."""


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
    if secret := _secret_in(found):
        raise UsageError(
            f"wheelmoor's flake reference holds {secret}, which must not go into flake.nix. Give "
            "--wheelmoor without it, and give the login to git's credential helper or to Nix's "
            "`access-tokens` setting."
        )
    if not given and _has_token_in_path(found):
        raise UsageError(
            "a part of the path in wheelmoor's flake reference looks like a token, which must not "
            "go into flake.nix. If it is no secret, pass the reference with --wheelmoor."
        )
    return found


def _secret_in(reference: str) -> str | None:
    """Describes the secret that the reference may hold, without quoting it. None if it has none."""
    address, _, query = reference.partition("?")
    if re.search(r"https?://[^/]*@|://[^@]*:[^@]*@", reference):  # ssh://git@… is no secret.
        return "a login"
    if any(item.partition("=")[0] not in _NIX_PARAMETERS for item in query.split("&") if item):
        return "a query parameter that is not one of Nix's own"
    url = _as_url(address)
    if urls.is_web(url):
        for name in urls.variables_in(url, ()):
            if re.search(r"TOKEN|SECRET|PASSW|_KEY", name):
                return f"the value of {name}"
    return None


def _has_token_in_path(reference: str) -> bool:
    """True for `tok_4f9aQ2xk` and for a UUID; false for `team-releases` and for a commit."""
    url = _as_url(reference)
    path = re.sub(r"/[0-9a-f]{40}\b", "", unquote(urlsplit(url).path)) if urls.is_web(url) else ""
    for run in re.findall(r"[A-Za-z0-9]+", path):
        is_word = run.isalpha() and (run.islower() or run.istitle())
        if len(run) > _LONGEST_WORD or (len(run) >= _SHORTEST_TOKEN and not is_word):
            return True
    return False


def _as_url(reference: str) -> str:
    """`git+https://…` without the `git+`."""
    return re.sub(r"^\w+\+", "", reference)


def _installed_from() -> str | None:
    """The repository or folder that pip or uv installed this wheelmoor from."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        if text := metadata.distribution("wheelmoor").read_text("direct_url.json"):
            recorded = json.loads(text)
            if "vcs_info" in recorded:
                return f"git+{recorded['url']}"
            if "dir_info" in recorded:
                return unquote(urlsplit(recorded["url"]).path)
    return None


def text(wheelmoor: str, pin: Pin, extras: Sequence[str], *, known_licences: bool) -> str:
    """The text of flake.nix. `extras` are those that `nix build` and the image get."""
    choices = ""
    if extras:
        choices += f"    production.extras = {_list(extras)};\n"
    if known_licences:
        choices += "    config = { inherit (wheelmoor.lib) allowUnfreePredicate; };\n"
    return f"""\
{{
  inputs.nixpkgs.url = "{NIXPKGS}";
  inputs.wheelmoor.url = {nix.string(wheelmoor)};
  inputs.wheelmoor.inputs.nixpkgs.follows = "nixpkgs";

  outputs = {{ nixpkgs, wheelmoor, ... }}: wheelmoor.lib.projectOutputs {{
    inherit nixpkgs;
    pins = ./wheels.json;
    src = {"../" * _levels_up(pin) or "./"}.;
{choices}\
    settings = pkgs: {{
      # libraries.pyyaml = [ pkgs.libyaml ];
      # programs = [ pkgs.ffmpeg-headless ];
    }};
  }};
}}
"""


def can_see(location: str) -> bool:
    """A flake sees only its git repository, or its own folder if it is in no repository."""
    path = Path(os.path.normpath(Path.cwd() / ("../" * _levels_to(location))))
    return path.is_relative_to(repository.top() or Path.cwd())


def _levels_up(pin: Pin) -> int:
    """How far above the pin's folder `src` must be to hold the local packages that it can."""
    places = [source["location"] for source in pin.sources.values() if source["kind"] == "local"]
    return max(map(_levels_to, filter(can_see, places)), default=0)


def _levels_to(location: str) -> int:
    return Path(location).parts.count("..")


def _list(items: Sequence[str]) -> str:
    return " ".join(["[", *map(nix.string, items), "]"])
