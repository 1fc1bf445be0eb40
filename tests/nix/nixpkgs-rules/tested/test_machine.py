"""What a project's tests expect of any machine."""

import zipfile

import httpx


def test_a_client_can_be_made():
    with httpx.Client() as client:
        assert not client.is_closed


def test_a_fixture_can_be_zipped(tmp_path):
    with zipfile.ZipFile(tmp_path / "fixture.zip", "w") as archive:
        archive.write(__file__, "fixture")
        assert archive.getinfo("fixture").date_time[0] == 1980
