"""The kinds of file that a project is pinned from."""
