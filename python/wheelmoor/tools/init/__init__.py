"""`wheelmoor init`: gives an existing project its pin and its flake."""
