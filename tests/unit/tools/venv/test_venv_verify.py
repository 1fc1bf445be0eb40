"""`--verify` checks each package by its own plan."""


def test_a_side_module_is_a_warning(bench):
    files = bench.file("cv.py", ""), bench.file("side.py", "import absent")
    bench.install("other", bench.file("other.py", ""))
    bench.install("cv", *files)
    assert "warning: cv: import side" in bench.mend("--verify")


def test_the_only_module_of_a_package_must_import(bench):
    bench.install("other", bench.file("other.py", ""))
    bench.install("opencv-python", bench.file("cv2.py", "import numpy"))
    assert "FAILED: import cv2" in bench.mend("--verify", status=1)


def test_an_import_is_tried_again_after_its_host(bench):
    bench.install("plugin", bench.file("plugin.py", "import sys; sys.modules['host']"))
    bench.install("host", host := bench.file("host.py", ""))
    assert "FAILED: import plugin" in bench.mend("--verify", status=1)
    bench.install("host", host, requires=["plugin; extra == 'more'"])
    assert "ok: import plugin" in bench.mend("--verify")


def test_the_facts_name_imports_and_scripts(bench):
    bench.install("cuda-bindings", bench.file("cuda/bindings/__init__.py", ""))
    bench.install("torchaudio", bench.file("torchaudio.py", ""))
    said = bench.mend("--verify", status=1)
    assert "FAILED: import cuda.bindings.nvrtc" in said and "torchaudio_works.py" in said


def test_a_side_module_that_lacks_a_declared_requirement_is_an_error(bench):
    files = bench.file("cv.py", ""), bench.file("side.py", "import absent")
    bench.install("cv", *files, requires=["absent"])
    assert "cv requires absent. Install that." in bench.mend("--verify", status=1)
