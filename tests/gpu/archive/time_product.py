"""`time_product.py DEVICE TYPE SIZE`: prints the median time of a product of square matrices."""

import statistics
import sys
import time

import torch  # type: ignore[import-not-found, unused-ignore]

device, kind, size = sys.argv[1], getattr(torch, sys.argv[2]), int(sys.argv[3])
left, right = torch.randn(2, size, size, device=device, dtype=kind)
seconds = []
for _ in range(23):
    start = time.perf_counter()
    (left @ right)[0, 0].item()  # Reading the result waits for the card.
    seconds.append(time.perf_counter() - start)
median = statistics.median(seconds[3:])
print(f"{median * 1e3:.2f} ms, {2 * size**3 / median / 1e12:.2f} TFLOP/s")
