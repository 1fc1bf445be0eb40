"""`wheelmoor repair` and `wheelmoor audit`: ELF files are read, resolved, planned and written."""
