def post_scores(tracing, *scores):
    """Each score is a trace id, a name, a value or label, and perhaps more fields."""
    rows = [
        {"trace_id": trace_id, "name": name, "label" if isinstance(given, str) else "value": given}
        | dict(*more)
        for trace_id, name, given, *more in scores
    ]
    path = f"/api/v1/projects/{tracing.slug}/trace-scores"
    tracing.client.post(path, json={"scores": rows}).raise_for_status()
