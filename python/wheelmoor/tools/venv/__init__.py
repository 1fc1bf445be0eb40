"""`wheelmoor venv`: gives the wheels in a virtual environment what a build would give them."""
