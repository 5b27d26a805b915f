"""Reflex pages, one module each."""
