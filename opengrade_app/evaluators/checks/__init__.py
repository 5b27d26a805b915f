"""The kinds of evaluator that need no model."""
