"""Hides personal data in what a project is sent, before it is stored."""
