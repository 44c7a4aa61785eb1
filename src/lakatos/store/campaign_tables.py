"""The tables of campaigns. An item is a paper to extract from, or a problem to attack."""

import sqlalchemy as sa

from lakatos.store.tables import metadata as metadata

campaigns = sa.Table(
    "campaigns",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("stopped", sa.Text),  # why nothing new starts
)

collections = sa.Table(
    "collections",
    metadata,
    sa.Column("campaign", sa.Text, sa.ForeignKey("campaigns.name"), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("setup", sa.Text, nullable=False),
)

items = sa.Table(
    "items",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("campaign", sa.Text, sa.ForeignKey("campaigns.name"), nullable=False),
    sa.Column("collection", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False, index=True),  # the fingerprint of its text
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("rank", sa.Integer, nullable=False),  # the lowest starts first
    sa.Column("turn", sa.Integer, nullable=False),  # how often it has been put on the queue
    sa.Column("not_before", sa.Double, nullable=False),
    sa.Column("stage", sa.Integer, nullable=False),
    sa.Column("run", sa.Text, index=True),
    sa.Column("assessment", sa.Text),  # the run that screens and audits its result
    sa.Column("same_as", sa.Integer),
    sa.Column("near", sa.Integer),
    sa.Column("cost_usd", sa.Double),
    sa.Column("calls", sa.Integer, nullable=False),
    sa.Column("progress", sa.Integer),  # null until it is screened
    sa.Column("written", sa.Boolean, nullable=False),  # its runs' files are in the workspace
    sa.Index("ix_items_turn", "campaign", "state", "rank", "number"),
)

item_runs = sa.Table(
    "item_runs",
    metadata,
    sa.Column("run", sa.Text, primary_key=True),
    sa.Column("item", sa.Integer, sa.ForeignKey("items.number"), nullable=False, index=True),
)

registry = sa.Table(
    "registry",
    metadata,
    sa.Column("mark", sa.Text, primary_key=True),  # a text's fingerprint, or a band of its sketch
    sa.Column("item", sa.Integer, sa.ForeignKey("items.number"), primary_key=True),
    sa.Column("text", sa.Text, nullable=False),
)

results = sa.Table(  # of flagged and sampled runs. A later stage adds one, and never replaces one
    "results",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("item", sa.Integer, sa.ForeignKey("items.number"), nullable=False, index=True),
    sa.Column("assessment", sa.Text, nullable=False),
    sa.Column("found", sa.JSON, nullable=False),
)

rulings = sa.Table(
    "rulings",
    metadata,
    sa.Column("result", sa.Integer, sa.ForeignKey("results.number"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Column("person", sa.Text, nullable=False),
    sa.Column("note", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
)
