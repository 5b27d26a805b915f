"""The one paired comparison of two experiments, by metric, by slice and by item."""
