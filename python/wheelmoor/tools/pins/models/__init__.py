"""Pins the Hugging Face models that a project lists."""
