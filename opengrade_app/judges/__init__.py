"""The kinds of evaluator that ask a model."""
