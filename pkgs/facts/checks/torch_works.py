"""Run in every build: the first things that fail in a torch that merely imports."""

import torch  # First, so that the script shares the import's process.

# isort: split
from importlib.util import find_spec

x = torch.eye(3, requires_grad=True)
(x @ x).sum().backward()
assert x.grad is not None
assert x.grad.tolist() == [[2.0] * 3] * 3
if find_spec("numpy"):  # A project has only what it asks for.
    assert x.grad.numpy().sum() == 18

if torch.version.cuda:
    assert torch.backends.cudnn.version(), "cuDNN did not report its version"
