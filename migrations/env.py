from typing import Any

from alembic import context
from sqlalchemy import text
from sqlmodel import SQLModel

from opengrade_app import import_from_features
from opengrade_app.db.engine import engine


def _is_ours(name: str | None, kind: str, _parents: Any) -> bool:
    return kind != "table" or not str(name).startswith("procrastinate_")


# Only `revision --autogenerate` and `check` compare with the models; an upgrade starts sooner
# without them.
if not context.config.attributes.get("upgrade_only"):
    import_from_features("models")

with engine().begin() as connection:
    # Servers that start together migrate one after the other.
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('opengrade migrations'))"))
    context.configure(connection, target_metadata=SQLModel.metadata, include_name=_is_ours)
    context.run_migrations()
