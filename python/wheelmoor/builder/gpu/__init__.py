"""Finds the machine's NVIDIA driver for the wheels that open it."""
