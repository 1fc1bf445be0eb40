"""What building a wheel from its source needs."""
