"""`wheelmoor verify`: proves that an installed package works with nothing but its closure."""
