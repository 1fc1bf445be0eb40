"""Joins built wheels into a venv, and imports them there."""
