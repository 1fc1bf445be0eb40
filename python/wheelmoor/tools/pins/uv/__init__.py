"""Runs uv, and reads its answers and its settings."""
