"""The package's own interpreter and files. The `*_child.py` files run in that interpreter."""
