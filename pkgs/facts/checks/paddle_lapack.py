"""Run in every build on Linux: Paddle opens its LAPACK on first use, not on import."""

import paddle

paddle.set_device("cpu")
assert paddle.linalg.eigh(paddle.to_tensor([[4.0, 0.0], [0.0, 9.0]]))[0].tolist() == [4.0, 9.0]
