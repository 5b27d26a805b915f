"""Spans, the traces they add up to, and how both are read."""
