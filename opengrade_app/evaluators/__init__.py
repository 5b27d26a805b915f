"""Evaluators: named families of immutable versions that turn samples into scores."""
