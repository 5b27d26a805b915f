"""Metrics sets: versioned lists of evaluators. The project's default set is its pack."""
