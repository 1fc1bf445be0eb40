"""What a pinned wheel needs beyond the three hooks. It is the Python half of pkgs/builder.

It imports `core`, and nothing from `tools`.
"""
