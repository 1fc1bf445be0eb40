"""torch and Paddle find the driver where each distribution keeps it."""

import pytest


@pytest.mark.parametrize("package", ["torch", pytest.param("paddle", marks=pytest.mark.full)])
def test_made_up_hosts(nix, package):
    built = nix("build", "--no-link", "--file", "tests/nix", f"layouts.{package}", status=None)
    if "the kernel refuses a namespace" in built.stderr:
        pytest.skip("the kernel refuses a user namespace inside Nix's sandbox")
    assert built.returncode == 0, built.stderr
