"""The build of one wheel: it is installed, repaired and loaded, and leaves a manifest."""
