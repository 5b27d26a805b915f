"""The one way to call a model: `calls.call_models`, with its limits, budget, cache and record."""
