"""Whether a failure is an error or a warning, and how its remedy is worded."""
