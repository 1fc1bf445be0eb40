"""Run in every build: the filter is one of torchaudio's native operators."""

import torchaudio  # First, so that the script shares the import's process.

# isort: split
import torch

pulse = torch.tensor([1.0, 0.0, 0.0])
halving = torchaudio.functional.lfilter(pulse, torch.tensor([1.0, -0.5]), torch.tensor([1.0, 0.0]))
assert halving.tolist() == [1.0, 0.5, 0.25]
