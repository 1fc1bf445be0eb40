"""`wheelmoor unshadow`: moves aside the source files that would hide an installed package."""
