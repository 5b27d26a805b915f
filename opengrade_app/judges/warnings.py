"""Says when a model is unsuited to a judge, for runs and live scores alike."""

from typing import Any

from opengrade_app.judges.base import OUTPUT_INVALID

_TOLERATED_PERCENT = 20


def output_warning(n_invalid: int, n_judged: int, model: str | None) -> dict[str, Any]:
    """`warnings` and `warning_detail`, or nothing. `n_judged` leaves out skipped samples."""
    if 100 * n_invalid <= _TOLERATED_PERCENT * n_judged:
        return {}
    message = (
        f"{n_invalid} of {n_judged} replies from {model} could not be read, even after a repair. "
        "Choose a model that follows a JSON schema."
    )
    detail = {"n_invalid": n_invalid, "n_judged": n_judged, "rate": n_invalid / n_judged}
    return {
        "warnings": [OUTPUT_INVALID],
        "warning_detail": {OUTPUT_INVALID: {**detail, "model": model, "message": message}},
    }
