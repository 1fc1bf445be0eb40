"""Advice for libraries whose version decides which package has them."""

import pytest
from wheelmoor.core import advice
from wheelmoor.core.renderer import Renderer


@pytest.mark.parametrize(
    ("library", "package"),
    [("libxml2.so.2", "libxml2_13"), ("libxml2.so.16", "libxml2"), ("libssl.so.3", "openssl")],
)
def test_the_package_has_that_version(library, package):
    assert advice.for_libraries([library], "", "").suggestions == [("libraries", package)]


@pytest.mark.parametrize("library", ["libssl.so.1.1", "libcrypto.so.1.0.0", "libssl.so.10"])
def test_what_nixpkgs_has_retired_gets_no_package(library):
    found = advice.for_libraries([library], "old", "")
    assert found.suggestions == []
    assert "Use a release of old that does not need it" in Renderer().remedies(found.remedies)


@pytest.mark.parametrize(
    ("library", "wheel"),
    [
        ("libc10.so", "torch"),
        ("libcudart.so.11.0", "nvidia-cuda-runtime-cu11"),
        ("libcudart.so.12", "nvidia-cuda-runtime-cu12"),
        ("libcudart.so.13", "nvidia-cuda-runtime"),
        ("libcufft.so.11", "nvidia-cufft-cu12"),
        ("libcufft.so.12", "nvidia-cufft"),
    ],
)
def test_the_wheel_has_that_version(library, wheel):
    found = advice.for_libraries([library], "", "")
    assert f"Add the wheel {wheel} to" in Renderer().remedies(found.remedies)
