"""Runs a task over a dataset, and has the outputs scored."""
