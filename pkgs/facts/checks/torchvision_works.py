"""Run in every build: torchvision imports even when its native operators fail to load."""

import torchvision  # First, so that the script shares the import's process.

# isort: split
import torch

boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2.1], [5, 5, 6, 6]])
assert torchvision.ops.nms(boxes, torch.tensor([0.9, 0.8, 0.7]), 0.5).tolist() == [0, 2]

image = torch.arange(48, dtype=torch.uint8).reshape(3, 4, 4)
assert torchvision.io.decode_png(torchvision.io.encode_png(image)).equal(image)
