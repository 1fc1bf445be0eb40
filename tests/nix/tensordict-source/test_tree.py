"""Tests shaped like the ones in upstream's suite that the recipe must keep or skip."""

from pathlib import Path

SOURCE = Path(__file__).parent.parent / "tensordict"


def test_what_is_not_installed_is_gone():
    assert (SOURCE / "__init__.py").exists() and not (SOURCE / "csrc").exists()


def test_stubs_can_still_be_read():
    assert "class " in (SOURCE / "tensorclass.pyi").read_text()


def test_save_load_memmap():
    raise AssertionError("the skip list should have deselected this test")


def test_multiprocessing():
    raise AssertionError("slow tests should be opt-in")
