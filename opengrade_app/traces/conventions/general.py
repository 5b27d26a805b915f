"""OpenGrade's own attributes, and OpenTelemetry's that are not about models."""

from opengrade_app.traces.conventions.table import Table, through
from opengrade_app.traces.conventions.values import unquoted

TABLE: Table = {
    "environment": (
        "opengrade.environment",
        "deployment.environment.name",
        "deployment.environment",
    ),
    "version": ("opengrade.version", "service.version"),
    # MLflow writes even these as JSON.
    "user_id": (through("user.id", unquoted), "enduser.id"),
    "session_id": (through("session.id", unquoted),),
    "experiment_id": ("opengrade.experiment_id",),
    "dataset_item_id": ("opengrade.dataset_item_id",),
    "expected_output": ("opengrade.expected_output",),
    "repeat": ("opengrade.repeat",),
}
