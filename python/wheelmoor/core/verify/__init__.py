"""`wheelmoor verify` checks that an installed package works with only its runtime closure."""
