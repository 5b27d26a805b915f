"""Rules that watch production's numbers, and the notifications that they send."""
