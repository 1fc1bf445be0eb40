"""Venvs that releases repaired. They were made with these options:

--lib /opt/rare --allow-missing 'libabsent*' --exclude libexcluded.so --skip-edit search-pythonpath

That of f0cf5dd also had --lib /opt/own --unchecked gpu.
"""

import json
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).parents[3] / "released"


@pytest.fixture(params=["77060e5", "f0cf5dd"])
def released(request, bench, rare):
    """Such a venv, with the folder of `rare` in place of /opt/rare."""
    venv = RELEASED / request.param / "venv"
    shutil.copytree(venv / ".wheelmoor", bench.root / ".wheelmoor", symlinks=True)
    shutil.copytree(venv / "lib/python3.13/site-packages", bench.site, dirs_exist_ok=True)
    for file in (bench.root / ".wheelmoor").glob("*.json"):
        file.write_text(file.read_text().replace("python3.13/", f"{bench.site.parent.name}/"))
    options = bench.root / ".wheelmoor/options.json"
    moved = options.read_text().replace("/opt/rare", str(rare.parent))
    options.write_text(moved.replace("/opt/own", str(bench.system)))
    bench.library(bench.system / "libown.so.1", 30, flags=["-Dneeded=own"])
    return bench


def stored(bench, name):
    return json.loads((bench.root / ".wheelmoor" / name).read_text())


def test_its_options_still_hold(released):
    options = stored(released, "options.json")
    left_alone = ["native/libexcluded.so", "cuda/pathfinder/_utils/find_sub_dirs.py"]
    before = [(released.site / name).read_bytes() for name in left_alone]
    released.mend()
    assert options.items() <= stored(released, "options.json").items()
    assert [(released.site / name).read_bytes() for name in left_alone] == before
    assert released.value(released.site / "native/libnative.so") == "37"
    assert released.python("import gpu, native; print(gpu.VALUE, native.rare())") == "1 7"
    assert "nothing to do" in released.mend()


def test_it_still_knows_the_search_path_that_a_file_came_with(released):
    released.mend()
    paths = stored(released, "search-paths.json")
    (native,) = (value for file, value in paths.items() if file.endswith("libnative.so"))
    assert native[0] == "/opt/own"


@pytest.mark.parametrize("released", ["77060e5"], indirect=True)
def test_a_module_that_it_rewrote_follows_the_library_to_its_new_place(released, rare):
    module = released.site / "native/__init__.py"
    assert "/opt/rare/librare.so.1" in module.read_text()
    released.mend()
    assert "/opt/rare" not in module.read_text()
    assert released.python("import native; print(native.rare())") == "7"


def test_each_file_of_a_package_is_still_in_its_record(released):
    released.mend()
    records = released.site.glob("*.dist-info/RECORD")
    listed = {row.split(",")[0] for record in records for row in record.read_text().splitlines()}
    present = (file for file in released.site.rglob("*") if file.is_file())
    unlisted = {str(file.relative_to(released.site)) for file in present} - listed
    assert {name for name in unlisted if "__pycache__" not in name} == {
        "_wheelmoor_venv.pth",
        "_wheelmoor_venv.py",
        "_wheelmoor_venv_driver.py",
    }
