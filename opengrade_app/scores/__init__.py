"""Scores: what evaluators, applications and end users say about outputs and traces."""
