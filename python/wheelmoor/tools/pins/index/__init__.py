"""Our own requests to an index, with their addresses and logins."""
