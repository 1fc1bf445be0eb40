"""`wheelmoor repair` and `audit`: ELF files are read, resolved, planned for and written."""
