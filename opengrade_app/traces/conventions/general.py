"""OpenGrade's own attributes, and OpenTelemetry's that are not about models."""

from opengrade_app.traces.conventions.table import Table

TABLE: Table = {
    "environment": (
        "opengrade.environment",
        "deployment.environment.name",
        "deployment.environment",
    ),
    "version": ("opengrade.version", "service.version"),
    "user_id": ("user.id", "enduser.id"),
    "session_id": ("session.id",),
    "experiment_id": ("opengrade.experiment_id",),
    "dataset_item_id": ("opengrade.dataset_item_id",),
    "repeat": ("opengrade.repeat",),
}
