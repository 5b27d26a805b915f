"""Health of production traffic over a window of time."""
