"""Projects and the job queue."""

from pathlib import Path

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "projects",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("slug", sa.String, nullable=False, unique=True),
    )
    job_schema = Path(__file__).with_name("0001_procrastinate_3.10.0.sql").read_text()
    op.get_bind().exec_driver_sql(job_schema.replace("%", "%%"))
