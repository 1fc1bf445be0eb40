"""A project's shell: it fills an ordinary venv from the store, and then leaves it to uv and pip."""
