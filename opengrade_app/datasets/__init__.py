"""Datasets: the versioned test cases that experiments run on."""
