"""`wheelmoor install`: a wheel becomes files below a prefix, with their bytecode."""
