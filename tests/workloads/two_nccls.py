"""`two_nccls.py paddle torch`, or the reverse: each opens its own NCCL, and gets that version."""

import ctypes
import sys


def open_paddle():
    import paddle

    phi = ctypes.CDLL(f"{paddle.__path__[0]}/libs/libphi.so")
    find = phi._ZN3phi7dynload16GetNCCLDsoHandleEv
    find.restype = ctypes.c_void_p
    version = ctypes.c_int()
    ctypes.CDLL("nccl", handle=find()).ncclGetVersion(ctypes.byref(version))
    return version.value // 10000, version.value // 100 % 100


def open_torch():
    import torch

    return torch.cuda.nccl.version()[:2]


found = {name: globals()[f"open_{name}"]() for name in sys.argv[1:]}
assert found["paddle"] == (2, 19) and found["torch"] > (2, 19), found
