"""Print the address and hash of every file that the stand-in for nixpkgs may fetch, as JSON.

Usage: resolve.py APT_URIS. The registries' own clients choose the versions and supply the hosts.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import rattler
import tomli

HERE = Path(__file__).parent
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
CONDA = [f"python={version}" for version in PYTHONS]
CONDA += ["openssl=1.1.1w", "cmake", "curl", "ffmpeg=8", "libmagic", "uv"]


def debian(apt_uris: Path) -> dict[str, list[dict[str, str]]]:
    """Group the lines of `apt-get download --print-uris` as debian-packages.txt does."""
    files = {}
    for line in apt_uris.read_text().splitlines():
        url, file_name, _size, digest = line.split()
        package = file_name.split("_")[0]
        files[package] = {
            "name": f"{package}.deb",
            "url": url.strip("'"),
            "sha256": digest.removeprefix("SHA256:"),
        }
    groups: dict[str, list[dict[str, str]]] = {}
    for line in (HERE / "debian-packages.txt").read_text().splitlines():
        if not line.startswith("#"):
            group, packages = line.split(":")
            groups.setdefault(group, []).extend(files[name] for name in packages.split())
    return groups


async def conda(spec: str) -> dict[str, dict[str, Any]]:
    """The conda-forge packages that `spec` needs, by name."""
    records = await rattler.solve(
        ["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect()
    )
    return {
        record.name.normalized: {
            "name": record.file_name,
            "version": str(record.version),
            "url": record.url,
            "sha256": record.sha256.hex(),
            "requires": [line.split()[0] for line in record.depends],
        }
        for record in records
    }


def pypi(python: str) -> dict[str, dict[str, Any]]:
    """One wheel for each of python-packages.txt and its dependencies, with what it requires."""

    def compile_to(output: Path, *options: str) -> str:
        command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header"]
        command += ["--python", sys.executable, "--python-version", python, "--only-binary=:all:"]
        command += ["--python-platform=x86_64-manylinux_2_28", "--no-config", *options]
        command += ["--output-file", str(output), str(HERE / "python-packages.txt")]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return output.read_text()

    with tempfile.TemporaryDirectory() as scratch:
        lock = tomli.loads(compile_to(Path(scratch, "pylock.toml")))
        graph = compile_to(Path(scratch, "graph.txt"), "--annotation-style=line")

    packages: dict[str, dict[str, Any]] = {}
    for package in lock["packages"]:
        wheel = package["wheels"][0]
        packages[package["name"]] = {
            "name": wheel["url"].rpartition("/")[2],
            "version": package["version"],
            "url": wheel["url"],
            "sha256": wheel["hashes"]["sha256"],
            "requires": [],
        }
    for line in graph.splitlines():
        requirement, _, dependants = line.partition("# via ")
        for dependant in dependants.split(", "):
            if dependant in packages:
                packages[dependant]["requires"].append(requirement.split("==")[0])
    return packages


def local() -> dict[str, str]:
    """The wheels with a local version, such as +cpu, in the folders of PIP_FIND_LINKS."""
    folders = map(Path, os.environ.get("PIP_FIND_LINKS", "").split())
    return {w.name: w.resolve().as_uri() for folder in folders for w in folder.glob("*+*.whl")}


def main() -> None:
    try:
        sources = {
            "debian": debian(Path(sys.argv[1])),
            "conda": {spec: asyncio.run(conda(spec)) for spec in CONDA},
            "local": local(),
            "pypi": {python: pypi(python) for python in PYTHONS},
        }
    except Exception as error:  # rattler's errors share no base class.
        sys.exit(f"bootstrap: {error}\nThis needs a route to conda-forge and PyPI; run it again.")
    json.dump(sources, sys.stdout, indent=1, sort_keys=True)


if __name__ == "__main__":
    main()
