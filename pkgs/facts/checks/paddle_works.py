"""Run in every build: Paddle opens its BLAS on first use, not on import."""

import paddle

paddle.set_device("cpu")
x = paddle.to_tensor([[4.0, 0.0], [0.0, 9.0]])
assert (x @ x).tolist() == [[16.0, 0.0], [0.0, 81.0]]

if paddle.is_compiled_with_cuda():
    assert paddle.device.get_cudnn_version(), "cuDNN did not report its version"
