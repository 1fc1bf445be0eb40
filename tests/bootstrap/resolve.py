"""Finds the packages of the stand-in for nixpkgs, and prints them as JSON.

    resolve.py FOLDER     the address and hash of each file, at the versions that are held.
                          FOLDER has apt's lists of addresses, as debs-ARCH.txt
    resolve.py --newest   the newest versions, for tests/versions/stand-in.json

The registries' own clients supply the hosts.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rattler
import tomli

HERE = Path(__file__).parent
HELD = HERE.parent / "versions/stand-in.json"
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
CONDA = [f"python={version}" for version in PYTHONS]
CONDA += ["openssl=1.1.1w", "cmake", "curl", "ffmpeg=7", "ffmpeg=8", "libmagic"]
CONDA += ["uv=0.11.17"]  # Like that of the locked nixpkgs, it is older than wheelmoor accepts.
CONDA_MACHINE = {"__unix": "0", "__linux": "6.1", "__glibc": "2.41"}
"""What the packages will run on. It is Debian 13, whichever machine resolves them."""

Packages = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class System:
    """What each registry calls a system, and which packages the stand-in has for it."""

    debian: str
    conda: str
    uv: str
    pythons: list[str]
    specs: list[str]


SYSTEMS = {
    "x86_64-linux": System("amd64", "linux-64", "x86_64-manylinux_2_28", PYTHONS, CONDA),
    "aarch64-linux": System(
        "arm64", "linux-aarch64", "aarch64-manylinux_2_28", ["3.13"], ["python=3.13"]
    ),
}


def debian(system: System, folder: Path) -> dict[str, list[dict[str, str]]]:
    """Group the lines of `apt-get download --print-uris` as debian-packages.txt does."""
    files = {}
    for line in (folder / f"debs-{system.debian}.txt").read_text().splitlines():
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
            for name in packages.replace(f"[{system.debian}]", "").split():
                if not name.endswith("]"):
                    groups.setdefault(group, []).append(files[name])
    return groups


async def newest_conda(system: System) -> dict[str, list[str]]:
    """For each of the system's specs, the file names of the conda-forge packages that it needs."""
    gateway = rattler.Gateway()
    machine = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in CONDA_MACHINE.items()
    ]
    found = {}
    for spec in system.specs:
        records = await rattler.solve(
            ["conda-forge"], [spec], gateway, [system.conda, "noarch"], virtual_packages=machine
        )
        found[spec] = sorted(record.file_name for record in records)
    return found


async def conda(system: System, held: dict[str, list[str]]) -> dict[str, Packages]:
    """Looks up the files that `newest_conda` named. Nothing is solved, so nothing can move."""
    wanted = {file for files in held.values() for file in files}
    names = sorted({file.rsplit("-", 2)[0] for file in wanted})
    listings = await rattler.Gateway().query(
        ["conda-forge"], [system.conda, "noarch"], names, recursive=False
    )
    records = {record.file_name: record for listing in listings for record in listing}
    if gone := wanted - records.keys():
        raise LookupError(f"conda-forge does not list {', '.join(sorted(gone))}")
    return {
        spec: {
            records[file].name.normalized: {
                "name": file,
                "version": str(records[file].version),
                "url": records[file].url,
                "sha256": records[file].sha256.hex(),
                "requires": [line.split()[0] for line in records[file].depends],
            }
            for file in files
        }
        for spec, files in held.items()
    }


def pypi(system: System, python: str, held: list[str]) -> Packages:
    """One wheel for each of python-packages.txt and its dependencies, with what it requires."""

    def compile_to(output: Path, *options: str) -> str:
        command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header"]
        command += ["--python", sys.executable, "--python-version", python, "--only-binary=:all:"]
        command += [f"--python-platform={system.uv}", "--no-config", *options]
        command += ["--constraints", str(output.with_name("held.txt"))]
        command += ["--output-file", str(output), str(HERE / "python-packages.txt")]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return output.read_text()

    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "held.txt").write_text("\n".join(held))
        lock = tomli.loads(compile_to(Path(scratch, "pylock.toml")))
        graph = compile_to(Path(scratch, "graph.txt"), "--annotation-style=line")

    packages: Packages = {}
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


def as_requirements(packages: Packages) -> list[str]:
    return sorted(f"{name}=={package['version']}" for name, package in packages.items())


def local() -> dict[str, str]:
    """The wheels with a local version, such as +cpu, in the folders of PIP_FIND_LINKS."""
    folders = map(Path, os.environ.get("PIP_FIND_LINKS", "").split())
    return {w.name: w.resolve().as_uri() for folder in folders for w in folder.glob("*+*.whl")}


def newest_versions(system: System) -> dict[str, Any]:
    return {
        "conda": asyncio.run(newest_conda(system)),
        "pypi": {python: as_requirements(pypi(system, python, [])) for python in system.pythons},
    }


def held_sources(system: System, held: dict[str, Any], folder: Path) -> dict[str, Any]:
    wheels = {python: pypi(system, python, held["pypi"][python]) for python in system.pythons}
    found = {python: as_requirements(packages) for python, packages in wheels.items()}
    if found != held["pypi"] or held["conda"].keys() != set(system.specs):
        sys.exit("bootstrap: the stand-in's lists of packages changed. Run tests/versions/update.")
    return {
        "debian": debian(system, folder),
        "conda": asyncio.run(conda(system, held["conda"])),
        "local": local(),
        "pypi": wheels,
    }


def main() -> None:
    try:
        if sys.argv[1] == "--newest":
            found = {name: newest_versions(system) for name, system in SYSTEMS.items()}
        else:
            held, folder = json.loads(HELD.read_text()), Path(sys.argv[1])
            found = {
                name: held_sources(system, held[name], folder) for name, system in SYSTEMS.items()
            }
    except Exception as error:  # rattler's errors share no base class.
        sys.exit(
            f"bootstrap: {error}\nThis needs a route to conda-forge and PyPI; run it again. "
            "If a held version has been withdrawn, run tests/versions/update."
        )
    print(json.dumps(found, indent=1, sort_keys=True))


if __name__ == "__main__":
    main()
