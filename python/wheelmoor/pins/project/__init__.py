"""`wheelmoor pin -r`: a whole project's wheels, from its requirements or from its lock."""

__all__: list[str] = []
