"""HTTP routes. Each parses a request, calls one feature function and answers."""
