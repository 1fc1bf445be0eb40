"""Compute with the packages of tests/arm/project. onnxruntime has arm_onnxruntime.py."""

import io
import platform
import subprocess
import sys
from pathlib import Path

import horner
import mapped
import numpy as np
import scipy.fft
import scipy.linalg
from PIL import Image

assert platform.machine() == "aarch64"
assert horner.evaluate(3, 2, 5, 7) == np.polyval([2, 5, 7], 3) == 40

matrix = np.random.default_rng(0).normal(size=(96, 96))
np.testing.assert_allclose(matrix @ scipy.linalg.inv(matrix), np.eye(96), atol=1e-8)
np.testing.assert_allclose(scipy.fft.fft(matrix), np.fft.fft(matrix), atol=1e-8)

for kind in ("PNG", "JPEG", "WEBP", "TIFF"):
    file = io.BytesIO()
    Image.new("RGB", (16, 16), (200, 100, 50)).save(file, kind)
    np.testing.assert_allclose(Image.open(file).getpixel((8, 8)), (200, 100, 50), atol=4)

programs = Path(sys.executable).parent
Path("build.ninja").write_text("rule add\n command = echo $$((40 + 2)) >$out\nbuild sum: add\n")
subprocess.run([programs / "ninja"], check=True)
assert Path("sum").read_text() == "42\n"
assert subprocess.check_output([programs / "ruff", "format", "-"], input=b"x=( 1 )") == b"x = 1\n"

mapped.assert_all_in_store()
