"""Targets, and the packages of each with the edges between them."""
