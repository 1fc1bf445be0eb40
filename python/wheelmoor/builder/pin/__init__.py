"""What a project requires, and whether its pin still satisfies it. Nothing here needs a network.

`wheelmoor pin` and the build share this code, so that they read a project in the same way.
`declared` reads the project, `walk` follows its requirements, and `stale` judges a pin.
"""
