"""Make prebuilt wheels work under Nix, and prove it during the build.

Each command has a package of its name. The command line is public; these modules are not.
"""
