"""Quotations and their sources, near copies, and work that one run does for all."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("books", sa.Column("target", sa.Text))
    op.create_table(
        "subjects",
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("book", sa.Text, primary_key=True, index=True),
    )
    op.create_table(
        "marks",
        sa.Column("mark", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("book", sa.Text, primary_key=True),
        sa.Column("claim", sa.Text, primary_key=True),
    )
    op.create_table(
        "works",
        sa.Column("text", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("front", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    op.create_table(
        "errands",
        sa.Column("run", sa.Text, sa.ForeignKey("runs.id"), primary_key=True),
        sa.Column("errand", sa.Text, primary_key=True, index=True),
    )
    op.create_table("upgrades", sa.Column("name", sa.Text, primary_key=True))
    op.execute("INSERT INTO upgrades (name) SELECT 'format 2' WHERE EXISTS (SELECT 1 FROM texts)")
