"""Reflex state. Handlers call feature functions and keep only what is on screen."""
