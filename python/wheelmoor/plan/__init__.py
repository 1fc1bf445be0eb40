"""What is to be done with one wheel, as data, and the steps that carry it out on every route.

`model` says what a plan is, and `actions` what its facts ask for. `installing`, `repairing` and
`verifying` hand both to the engine, and `verdict` says which failures count. `joining` is for
environments. `from_nix` makes the plan of a derivation.
"""
