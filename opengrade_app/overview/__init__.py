"""Summaries that span features, for the pages that lead into them."""
