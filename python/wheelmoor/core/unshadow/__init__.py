"""`wheelmoor unshadow`: puts the installed package in the place of its source, for its tests."""
