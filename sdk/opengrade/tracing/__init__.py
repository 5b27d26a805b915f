"""Spans and scores from inside an application."""
