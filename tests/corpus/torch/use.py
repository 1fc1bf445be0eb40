import os
import subprocess
import sys
from pathlib import Path


def use_torch():
    import torch

    assert torch.compile(lambda x: (x * x).sum())(torch.arange(4.0)) == 14
    Path("rank.py").write_text("import os, timm; open('rank' + os.environ['RANK'], 'w')")
    torchrun = [Path(sys.executable).with_name("torchrun"), "--master-addr=127.0.0.1"]
    subprocess.run([*torchrun, "--nproc-per-node=2", "rank.py"], check=True)
    assert Path("rank0").exists() and Path("rank1").exists()


def use_bitsandbytes():
    import ctypes

    import bitsandbytes
    import torch
    from bitsandbytes import functional

    values = torch.linspace(-1, 1, 4096)
    restored = functional.dequantize_blockwise(*functional.quantize_blockwise(values))
    assert 0 < (restored - values).abs().max() < 0.02
    cuda = torch.version.cuda.replace(".", "")
    library = ctypes.CDLL(f"{bitsandbytes.__path__[0]}/libbitsandbytes_cuda{cuda}.so")
    assert library.get_context


def use_timm():
    import timm
    import torch

    model = timm.create_model("resnet18")
    assert sum(weights.numel() for weights in model.parameters()) == 11_689_512
    model(torch.ones(2, 3, 64, 64)).square().sum().backward()
    assert model.conv1.weight.grad.isfinite().all()


def use_transformers():
    """MODEL is a copy of sentence-transformers/all-MiniLM-L6-v2."""
    import transformers

    embed = transformers.pipeline("feature-extraction", os.environ["MODEL"])
    texts = ["A dog is barking.", "The puppy makes a noise.", "Interest rates went up."]
    dog, puppy, rates = (embed(text, return_tensors=True).mean(1) for text in texts)
    import torch

    assert torch.cosine_similarity(dog, puppy) > 0.4 > 0.2 > torch.cosine_similarity(dog, rates)
