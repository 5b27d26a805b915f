"""Durable background work, queued in PostgreSQL."""
