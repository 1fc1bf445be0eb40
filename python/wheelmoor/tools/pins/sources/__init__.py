"""Packages that have no wheel: their files, their back ends and what builds them."""
