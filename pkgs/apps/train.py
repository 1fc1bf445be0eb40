"""Trains a small network on a TensorDict of made-up data, on the GPU if torch finds one."""

import sys

import torch  # type: ignore[import-not-found, unused-ignore]
from tensordict import TensorDict  # type: ignore[import-not-found, unused-ignore]

STEPS = 50


def main() -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    points = torch.randn(512, 8)
    data = TensorDict({"x": points, "y": points.sin().sum(1, keepdim=True)}, [512]).to(device)
    layers = (torch.nn.Linear(8, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1))
    net = torch.nn.Sequential(*layers).to(device)
    optimizer = torch.optim.Adam(net.parameters(), lr=0.01)

    def loss(batch: TensorDict) -> torch.Tensor:
        return torch.nn.functional.mse_loss(net(batch["x"]), batch["y"])

    before = loss(data).item()
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss(data[torch.randint(len(data), [64])]).backward()
        optimizer.step()
    after = loss(data).item()

    print(f"torch:        {torch.__version__}")
    print(f"device:       {torch.cuda.get_device_name() if device == 'cuda' else 'CPU'}")
    print(f"loss:         {before:.3f} before, {after:.3f} after {STEPS} steps")
    if not after < before:
        sys.exit("The loss did not fall, so this torch computes wrongly.")


if __name__ == "__main__":
    main()
