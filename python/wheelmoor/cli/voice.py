"""Words advice for its reader: with options at a prompt, with attributes in a Nix build."""

import argparse
import re
from collections.abc import Iterable
from dataclasses import dataclass

from wheelmoor import nix
from wheelmoor.errors import Setting

# For each command: its attribute for any option, and the options that have one of their own.
# Each comes with the name under which the parser keeps the option's present values.
_REPAIR = {
    "--allow-missing": ("wheelRepairAllowMissing", "allow_missing"),
    "--append-rpath": ("wheelRepairAppendRpaths", ""),
    "--dlopen": ("wheelRepairDlopen", "dlopen"),
    "--exclude": ("wheelRepairExclude", "exclude"),
    "--force-edit": ("wheelRepairForceEdit", "force_edit"),
    "--keep-execstack": ("wheelRepairKeepExecStack", "keep_execstack"),
    "--lib": ("buildInputs", ""),
    "--use-patchelf": ("wheelRepairUsePatchelf", ""),
}
_VERIFY = {
    **_REPAIR,
    "MODULE": ("pythonImportsCheck", ""),
    "--ignore-requirement": ("pythonVerifyIgnoreDeps", "ignore_requirement"),
    "--jobs": ("NIX_BUILD_CORES", ""),
    "--path": ("dependencies", ""),
    "--relax": ("pythonVerifyRelaxDeps", "relax"),
    "--script": ("pythonVerifyScripts", "script"),
    "--skip-extension": ("pythonVerifySkipExtensions", "skip_extension"),
    "--timeout": ("pythonVerifyTimeout", ""),
}
_INSTALL = {
    "--exclude": ("exclude", "exclude"),
    "--relax": ("pythonRelaxDeps", "relax"),
    "--remove-requirement": ("pythonRemoveDeps", "remove_requirement"),
    "--skip-edit": ("skipEdits", "skip_edit"),
}
_ATTRIBUTES = {
    "audit": ("wheelRepairFlags", _REPAIR),
    "install": ("", _INSTALL),
    "repair": ("wheelRepairFlags", _REPAIR),
    "unshadow": ("pythonUnshadowFlags", {}),
    "verify": ("pythonVerifyFlags", _VERIFY),
}
# An option, and after "pass" its value too: the lines to paste will show that.
_OPTION = re.compile(
    r"\b[Pp]ass (--[a-z-]+)(?: (?!if |for )\S*[^\s.,;])?|(?<![\w/`-])(--[a-z][a-z-]+)"
)
_COMMAND = re.compile(r"\b(r)un `?wheelmoor repair`?", re.IGNORECASE)


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    if command in _ATTRIBUTES:
        parser.add_argument(
            "--nix",
            nargs="?",
            const="",
            metavar="MEMBER",
            help="word advice for a Nix build, or for that of this member of a pin",
        )


@dataclass(frozen=True)
class Voice:
    args: argparse.Namespace

    @property
    def in_nix(self) -> bool:
        return getattr(self.args, "nix", None) is not None

    def say(self, text: str) -> str:
        """Our own words, with each option named as the reader knows it."""
        if not self.in_nix:
            return text
        any_option, attributes = _ATTRIBUTES[self.args.command]

        def attribute(match: re.Match[str]) -> str:
            option = match[1] or match[2]
            verb = "" if not match[1] else "Use " if match[0][0] == "P" else "use "
            if option in attributes:
                return f"{verb}`{attributes[option][0]}`"
            if not any_option or option == "--replace-needed":  # That one is patchelf's.
                return match[0]
            return f'{verb}"{option}" in `{any_option}`'

        text = _COMMAND.sub(lambda m: f"{'U' if m[1] == 'R' else 'u'}se wheelRepairHook", text)
        return _OPTION.sub(attribute, text)

    def to_paste(self, settings: Iterable[Setting]) -> list[str]:
        """In a build, Nix for the settings. It repeats present values, so it can replace them."""
        return self.paste_all([(self, settings)])

    @staticmethod
    def paste_all(parts: Iterable[tuple["Voice", Iterable[Setting]]]) -> list[str]:
        """The same for a package and members of its pin together."""
        own: list[str] = []
        members: list[str] = []
        for voice, settings in parts:
            lines = voice._bindings(settings) if voice.in_nix else []
            if lines and (name := voice.args.nix):
                name = name if re.fullmatch(r"[a-z][\w-]*", name) else nix.string(name)
                members += [f"{name} = prev.{name}.overridePythonAttrs {{", *_indented(lines), "};"]
            else:
                own += lines
        if members:
            own += ["overrides = final: prev: {", *_indented(members), "};"]
        return ["If that is what you want, give the package:", *_indented(own)] if own else []

    def _bindings(self, settings: Iterable[Setting]) -> list[str]:
        any_option, attributes = _ATTRIBUTES[self.args.command]
        lists: dict[str, list[str]] = {}
        for option, value in settings:
            if option in attributes:
                name, kept = attributes[option]
                lists.setdefault(name, list(getattr(self.args, kept, []))).append(value)
            else:
                lists.setdefault(any_option, []).append(f"{option}={value}")
        return [line for name in sorted(lists) for line in _binding(name, lists[name])]


def _binding(name: str, values: list[str]) -> list[str]:
    items = list(map(nix.string, dict.fromkeys(values)))
    if len(line := f"{name} = [ {' '.join(items)} ];") <= 90:
        return [line]
    return [f"{name} = [", *_indented(items), "];"]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
