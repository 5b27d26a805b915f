"""Takes spans off the wire and stores them."""
