"""A project's own prices, which come before the published ones."""
