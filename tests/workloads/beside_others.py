"""`beside_others.py MODULE`: numpy, scipy, pillow and zlib compute, imported before it or after."""

import importlib
import io
import subprocess
import sys

OTHERS = ["numpy", "scipy.linalg", "PIL.Image", "zlib"]
module, *order = sys.argv[1:]
if not order:
    for order in ([module, *OTHERS], [*OTHERS, module]):
        subprocess.run([sys.executable, __file__, module, *order], check=True)
    sys.exit()

loaded = {name: importlib.import_module(name) for name in order}
numpy, linalg, image, zlib = (loaded[name] for name in OTHERS)
matrix = numpy.random.default_rng(0).normal(size=(96, 96))
assert numpy.allclose(linalg.inv(matrix) @ matrix, numpy.eye(96))
assert zlib.decompress(zlib.compress(matrix.tobytes())) == matrix.tobytes()
for kind in ("png", "jpeg"):
    image.new("L", (16, 16), 100).save(file := io.BytesIO(), kind)
    assert image.open(file).getpixel((0, 0)) == 100
framework = sys.modules.get("paddle") or sys.modules["torch"]
assert (framework.ones([8, 8]) @ framework.ones([8, 8])).sum() == 512
