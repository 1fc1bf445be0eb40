"""What surrounds the build of a source: its scripts' first lines, and advice when it fails."""

import zipfile

import pytest
from installer.sources import WheelFile
from wheelmoor.builder.source import advice, shebangs


@pytest.mark.parametrize(
    ("said", "packages"),
    [
        ("device_api.c:9:10: fatal error: portaudio.h: No such file or directory", ["portaudio"]),
        ("a.c:1:10: fatal error: 'cairo/cairo-pdf.h' file not found", ["cairo"]),
        ("Error: pg_config executable not found.", ["libpq", "libpq.pg_config"]),
        ("Package 'libxml2', required by 'virtual:world', not found", ["libxml2"]),
        ('meson.build:3: ERROR: Dependency "cairo" not found, tried pkgconfig', ["cairo"]),
        ("ld: cannot find -lhdf5: No such file or directory", ["hdf5"]),
        ("a.c:1:10: fatal error: unheard_of.h: No such file or directory", []),
    ],
)
def test_the_package_that_has_it_is_named(said, packages):
    assert advice.packages_for(said) == packages


def test_ones_own_code_is_not_to_be_had_from_nixpkgs():
    assert "--without" in "".join(advice.lines("app", "failed", is_own=False))
    assert "--without" not in "".join(advice.lines("app", "failed", is_own=True))


def test_a_script_in_the_wheel_has_its_own_first_line_again(tmp_path):
    root, script = tmp_path / "root", tmp_path / "tree/run"
    for file, text in {root / "usr/bin/env": "", script: "#!/usr/bin/env sh\n"}.items():
        file.parent.mkdir(parents=True)
        file.write_text(text)
        file.chmod(0o755)
    shebangs.redirect(str(root), script.parent)
    assert script.read_text() == f"#!{root}/usr/bin/env sh\n"

    wheel = tmp_path / "a-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(script, "a/run")
        archive.writestr("a-1.dist-info/RECORD", "a/run,sha256=old,1\na-1.dist-info/RECORD,,\n")
    shebangs.restore(str(root), wheel)
    with zipfile.ZipFile(wheel) as archive:
        assert archive.read("a/run") == b"#!/usr/bin/env sh\n"
        assert archive.getinfo("a/run").external_attr >> 16 & 0o111
        WheelFile(archive).validate_record()
