"""Calibrations and comparisons, and the runs that they are made of."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "studies",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("design", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("stop_requested", sa.Boolean, nullable=False),
        sa.Column("measured", sa.JSON(none_as_null=True)),
    )
    op.create_table(
        "study_runs",
        sa.Column("run", sa.Text, primary_key=True),
        sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), nullable=False, index=True),
    )
