"""The files that dataset versions mirror."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "dataset_snapshots",
        sa.Column(
            "dataset_id",
            sa.Uuid,
            sa.ForeignKey("datasets.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("file_hash", sa.String, nullable=False),
    )
