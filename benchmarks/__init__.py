"""Speed measurements. Run each from the checkout: `python -m benchmarks.ingest`."""
