"""Workers, and the limits of providers that they share."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_index("ix_runs_lease_owner", "runs", ["lease_owner"])
    op.add_column("calls", sa.Column("provider", sa.Text))
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("process", sa.Text, nullable=False),
        sa.Column("expires", sa.Double, nullable=False),
    )
    op.create_table(
        "providers",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("most", sa.Double, nullable=False),
        sa.Column("cut_at", sa.Double, nullable=False),
    )
