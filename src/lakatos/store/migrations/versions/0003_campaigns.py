"""Campaigns."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "campaigns",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("stopped", sa.Text),
    )
    op.create_table(
        "collections",
        sa.Column("campaign", sa.Text, sa.ForeignKey("campaigns.name"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("setup", sa.Text, nullable=False),
    )
    op.create_table(
        "items",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("campaign", sa.Text, sa.ForeignKey("campaigns.name"), nullable=False),
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False, index=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("rank", sa.Integer, nullable=False),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("not_before", sa.Double, nullable=False),
        sa.Column("stage", sa.Integer, nullable=False),
        sa.Column("run", sa.Text, index=True),
        sa.Column("assessment", sa.Text),
        sa.Column("same_as", sa.Integer),
        sa.Column("near", sa.Integer),
        sa.Column("cost_usd", sa.Double),
        sa.Column("calls", sa.Integer, nullable=False),
        sa.Column("progress", sa.Integer),
        sa.Column("written", sa.Boolean, nullable=False),
        sa.Index("ix_items_turn", "campaign", "state", "rank", "number"),
    )
    op.create_table(
        "item_runs",
        sa.Column("run", sa.Text, primary_key=True),
        sa.Column("item", sa.Integer, sa.ForeignKey("items.number"), nullable=False, index=True),
    )
    op.create_table(
        "registry",
        sa.Column("mark", sa.Text, primary_key=True),
        sa.Column("item", sa.Integer, sa.ForeignKey("items.number"), primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "results",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("item", sa.Integer, sa.ForeignKey("items.number"), nullable=False, index=True),
        sa.Column("assessment", sa.Text, nullable=False),
        sa.Column("found", sa.JSON, nullable=False),
    )
    op.create_table(
        "rulings",
        sa.Column("result", sa.Integer, sa.ForeignKey("results.number"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("answer", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
    )
