"""Deleting production data that is past its time, and whole projects."""
