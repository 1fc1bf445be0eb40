"""Advice for libraries whose version decides which package has them."""

import pytest
from wheelmoor.core import advice


@pytest.mark.parametrize(
    ("library", "package"),
    [("libxml2.so.2", "libxml2_13"), ("libxml2.so.16", "libxml2"), ("libssl.so.3", "openssl")],
)
def test_the_package_has_that_version(library, package):
    assert advice.for_libraries([library], "", "").suggestions == [("libraries", package)]


@pytest.mark.parametrize("library", ["libssl.so.1.1", "libcrypto.so.1.0.0", "libssl.so.10"])
def test_what_nixpkgs_has_retired_gets_no_package(library):
    found = advice.for_libraries([library], "old", "")
    assert found.suggestions == [] and "Use a release of old that does not need it" in found.remedy
