"""Experiments: one configuration on one dataset version, its outputs and their scores."""
