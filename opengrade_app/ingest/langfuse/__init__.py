"""Serves what the Langfuse SDKs call, so that only their host and keys need to change."""
