"""App configs: versions of the prompt, model and retrieval settings under test."""
