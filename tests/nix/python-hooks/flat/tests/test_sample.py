from pathlib import Path

import sample


def test_the_installed_files_are_imported():
    assert Path(sample.__file__).with_name("built.txt").exists(), "the source was imported"


def test_data_that_is_not_installed_is_gone():
    assert not Path(sample.__file__).with_name("data.txt").exists()
