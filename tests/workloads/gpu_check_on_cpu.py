"""`python gpu_check_on_cpu.py PROGRAM`: tries gpu-check's arithmetic and verdicts with no card."""

import contextlib
import dataclasses
import io
import os
import runpy
import subprocess
import sys

import torch


def main(path: str) -> None:
    program = runpy.run_path(path)
    checks, count_failures, cpu = program["CHECKS"], program["count_failures"], torch.device("cpu")
    assert len(checks) == 4
    assert count_failures(checks, cpu) == 0

    def refused(check, reason, device=cpu):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            failures = count_failures((check,), device)
        assert failures == 1 and reason in output.getvalue(), output.getvalue()

    def spoiled(check, spoil):
        return dataclasses.replace(check, operation=lambda *given: spoil(check.reference(*given)))

    for check in checks:
        refused(spoiled(check, lambda result: result * 1.05), "differs")
        refused(spoiled(check, lambda result: result * float("nan")), "differs")
        refused(spoiled(check, lambda result: result[None]), "shape")
    on_cpu = spoiled(checks[0], lambda result: torch.zeros(result.shape))
    refused(on_cpu, "is on cpu", torch.device("meta"))
    with torch.compiler.set_stance("force_eager"):
        refused(checks[3], "uncompiled")
    print("wrong, misplaced and uncompiled results are refused")

    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([sys.executable, path], env=hidden, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, ""), done
    assert "no usable NVIDIA card" in done.stderr and "`wheelmoor doctor`" in done.stderr, done
    assert "Traceback" not in done.stderr, done
    print("with no card:", done.stderr.strip())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
