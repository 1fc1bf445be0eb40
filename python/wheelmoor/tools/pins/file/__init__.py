"""The pin file, and what goes into it."""
