"""Whole builds in Nix's sandbox, importing the result, and evaluating it."""

import argparse
import contextlib
import itertools
import json
import re
import sys
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from measure import NIX, ROOT, Command, checkouts, compare, output, realise

PROJECT = ROOT / "tests/nix/project"
OURS = {"wheelmoor, with its checks": "wheelmoor"}
BESIDE_STOCK = {"the stock way": "stock", **OURS, "floor: `unzip` into the store": "unzip"}


def _builds(
    package: str,
    python: str,
    ways: Mapping[str, tuple[str, Path]],
    repeats: int,
    baseline: Mapping[str, Callable[[], Command]],
) -> None:
    made: list[str] = []

    def forget() -> None:
        if made:
            output([NIX, "store", "delete", "--option", "keep-derivations", "false", *made])
        made.clear()

    def build(way: str, checkout: Path = ROOT) -> Callable[[], Command]:
        def prepare() -> Command:
            forget()
            arguments = f'python = "{python}"; package = "{package}";'
            arguments += f' salt = "{uuid.uuid4()}"; checkout = {_nix_text(str(checkout))};'
            describe = "d: { drv = d.drvPath; outputs = map (o: d.${o}.outPath) d.outputs; }"
            apply = f"ways: map ({describe}) (ways {{ {arguments} }}).{way}"
            expression = ["--impure", "--expr", "import ./tests/benchmark/builds.nix"]
            derivations = json.loads(output([NIX, "eval", "--json", *expression, "--apply", apply]))
            made.extend(path for derivation in derivations for path in derivation["outputs"])
            return [NIX, "build", "--no-link", *(f"{d['drv']}^*" for d in derivations)]

        return prepare

    try:
        for way in ways.values():  # This fetches the wheels, and builds what they depend on.
            if way[0] in ("wheelmoor", "shell"):
                output(build(*way)())
        # The stock builder's own tools are not part of the measure.
        realise(f"{python}Packages.python", "p: [ p.pkgs.build p.pkgs.installer ]")
        variants = {name: build(*way) for name, way in ways.items()}
        compare(f"building {package}", {**variants, **baseline}, repeats)
    finally:
        forget()


def whole(options: argparse.Namespace, _scratch: Path) -> None:
    ways = {name: (way, ROOT) for name, way in BESIDE_STOCK.items()}
    _builds("pytorch-bin-cpu", "python311", ways, options.repeats, {})
    _builds("pytorch-bin", "python313", ways, options.repeats, {})


def installer(scratch: Path, *options: str) -> Callable[[], Command]:
    """Prepares an empty venv on Nix's Python, and gives uv's command to put the project in it."""
    text = _nix_text((PROJECT / "wheels.json").read_text())
    paths = realise(
        "python313Packages",
        f"""ps: {{
          python = ps.python.interpreter;
          uv = "${{ps.wheelmoor.uv}}/bin/uv";
          wheels = map (wheel: wheel.src.outPath) (builtins.attrValues (ps.buildPinnedEnv {{
            pins = builtins.toFile "wheels.json" {text};
          }}).wheels);
        }}""",
    )
    links = _named(paths["wheels"], scratch)
    uv: Command = ["env", f"TMPDIR={scratch}", paths["uv"], "--no-config", "--offline"]

    def prepare() -> Command:
        output([*uv, "venv", "--clear", "--python", paths["python"], scratch / "venv"])
        return [*uv, "pip", "install", "--python", scratch / "venv", "--no-deps", *options, *links]

    return prepare


def _nix_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("${", "\\${")


def _named(wheels: list[str], scratch: Path) -> list[Path]:
    """Installers want a wheel's own file name."""
    links = [scratch / Path(wheel).name.split("-", 1)[1] for wheel in wheels]
    for link, wheel in zip(links, wheels, strict=True):
        if not link.exists():
            link.symlink_to(wheel)
    return links


def _hooks_memory() -> int:
    """The peak, in MiB, of the hooks' processes that run now. Imports and loads are left out."""
    peaks = [0]
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            command = (process / "cmdline").read_bytes()
            if b"/bin/wheelmoor-hook\0" in command:
                status = (process / "status").read_text()
                peaks += map(int, re.findall(r"VmHWM:\s*(\d+)", status))
    return max(peaks) >> 10


def project(options: argparse.Namespace, scratch: Path) -> None:
    uv = installer(scratch, "--no-cache", "--compile-bytecode")
    ways = {"floor: uv in a derivation for each wheel": ("uv", ROOT)}
    for label, checkout in checkouts(options.against, scratch).items():
        ways[f"the first `nix develop`{label}"] = ("shell", checkout)
        ways[f"`nix build`{label}"] = ("wheelmoor", checkout)
    with ThreadPoolExecutor(1) as pool:
        baseline = {"`uv pip install`": uv}
        done = pool.submit(_builds, "project", "python313", ways, options.repeats, baseline)
        peak = 0
        while not wait([done], timeout=0.25).done:
            peak = max(peak, _hooks_memory())
    done.result()
    if not peak:
        sys.exit("benchmark: no process of wheelmoor's was seen")
    print(f"\nwheelmoor's own largest process, sampled four times a second: {peak} MiB")


def importing(options: argparse.Namespace, scratch: Path) -> None:
    """The venv gets the same interpreter and the same wheels, untouched, with pip's bytecode."""
    paths = realise(
        "pytorch-bin",
        """p: let python = p.pythonModule; in {
          env = (python.withPackages (_: [ p ])).interpreter;
          python = python.interpreter;
          wheels = map (m: m.src.outPath)
            (builtins.filter (m: m ? src) (python.pkgs.requiredPythonModules [ p ]));
          libraries = "${python.pkgs.stdenv.cc.cc.lib}/lib:${python.pkgs.pkgs.zlib}/lib";
        }""",
    )
    links = _named(paths["wheels"], scratch)
    output([paths["python"], "-m", "venv", scratch / "venv"])
    python = scratch / "venv/bin/python"
    pip: Command = ["env", "-i", "PIP_CONFIG_FILE=/dev/null", python, "-m", "pip"]
    output([*pip, "install", "--no-index", "--no-deps", *links])

    code = ["-c", "import torch"]
    venv: Command = ["env", "-i", f"LD_LIBRARY_PATH={paths['libraries']}", python, *code]
    store: Command = ["env", "-i", paths["env"], *code]
    for command in (venv, store):
        output(command)
    variants = {"a pip venv": lambda: venv, "withPackages": lambda: store}
    compare("`import torch`", variants, options.repeats * 5)


def _tenfold(scratch: Path) -> Path:
    """The project's pin, with nine renamed copies of each wheel. Their files are never fetched."""
    pin = json.loads((PROJECT / "wheels.json").read_text())
    target = pin["targets"]["x86_64-linux"]["3.13"]
    originals = dict(target)
    for copy, (name, entry) in itertools.product(range(9), originals.items()):
        wheel = f"c{copy}_{entry['wheel']}"
        pin["wheels"][wheel] = pin["wheels"][entry["wheel"]] | {"name": f"c{copy}-{name}"}
        requires = [f"c{copy}-{other}" for other in entry["requires"]]
        target[f"c{copy}-{name}"] = {"wheel": wheel, "requires": requires}
    (scratch / "tenfold.json").write_text(json.dumps(pin))
    return scratch / "tenfold.json"


def evaluating(options: argparse.Namespace, scratch: Path) -> None:
    def evaluate(attribute: str) -> Callable[[], Command]:
        return lambda: [NIX, "eval", "--no-eval-cache", f".#{attribute}.drvPath"]

    def environment(pins: Path) -> Callable[[], Command]:
        settings = "overlays = [ (import ./pkgs).overlays.default ]; config.allowUnfree = true;"
        builder = f"(import <nixpkgs> {{ {settings} }}).python313.pkgs.buildPinnedEnv"
        expression = f'({builder} {{ pins = builtins.getEnv "PINS"; }}).drvPath'
        return lambda: ["env", f"PINS={pins}", NIX, "eval", "--impure", "--expr", expression]

    variants = {
        "the bare set's Python": evaluate("python313Packages.python"),
        "pytorch-bin": evaluate("pytorch-bin"),
    }
    compare("evaluating", variants, options.repeats * 3)
    variants = {
        "66 wheels": environment(PROJECT / "wheels.json"),
        "660 wheels": environment(_tenfold(scratch)),
    }
    compare("evaluating a pin", variants, options.repeats)
