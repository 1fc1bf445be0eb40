"""Run one of the models that onnxruntime ships."""

import mapped
import numpy as np
import onnxruntime
from onnxruntime.datasets import get_example

session = onnxruntime.InferenceSession(get_example("sigmoid.onnx"))
x = np.random.default_rng(0).normal(size=(3, 4, 5)).astype(np.float32)
(y,) = session.run(None, {"x": x})
np.testing.assert_allclose(y, 1 / (1 + np.exp(-x)), atol=1e-5)
mapped.assert_all_in_store()
