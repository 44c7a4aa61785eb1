"""Today's schema. A change here needs a migration; a test compares the two."""

import sqlalchemy as sa

metadata = sa.MetaData()


def _run_key() -> sa.Column[str]:
    return sa.Column("run", sa.Text, sa.ForeignKey("runs.id"), primary_key=True)


texts = sa.Table(
    "texts",
    metadata,
    sa.Column("hash", sa.Text, primary_key=True),
    sa.Column("joined", sa.Boolean, nullable=False),  # the body lists the hashes of its pieces
    sa.Column("body", sa.LargeBinary, nullable=False),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False, index=True),
    sa.Column("definition", sa.Text, nullable=False),
    sa.Column("settings", sa.Text, nullable=False),
    sa.Column("book", sa.Text, nullable=False, index=True),  # runs on one problem share their claims' history
    sa.Column("target", sa.Text, nullable=False),  # the problem as it stands, after any amendments
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("ending", sa.JSON(none_as_null=True)),
    sa.Column("stop_requested", sa.Boolean, nullable=False),
    sa.Column("active_seconds", sa.Double, nullable=False),
    sa.Column("lease_owner", sa.Text, index=True),
    sa.Column("lease_process", sa.Text),
    sa.Column("lease_expires", sa.Double),
)

journal = sa.Table(
    "journal",
    metadata,
    _run_key(),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("path", sa.Text, nullable=False),
    sa.Column("input_hash", sa.Text, nullable=False),
    sa.Column("output", sa.Text, nullable=False),
)

calls = sa.Table(
    "calls",
    metadata,
    _run_key(),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("path", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("seat", sa.Text, nullable=False),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("family", sa.Text),
    sa.Column("effort", sa.Text),
    sa.Column("prompt", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("owner", sa.Text),
    sa.Column("accounts", sa.JSON, nullable=False),
    sa.Column("held_usd", sa.Double, nullable=False),
    sa.Column("cost_usd", sa.Double),
    sa.Column("priced", sa.Boolean, nullable=False),
    sa.Column("usage", sa.JSON(none_as_null=True)),
    sa.Column("job", sa.Text),
    sa.Column("continuation", sa.Text),
    sa.Column("reply", sa.Text),
    sa.Column("thinking", sa.Text),
    sa.Column("fault", sa.Text),
    sa.Column("problem", sa.Text),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("ended_at", sa.Double),
    sa.Column("provider", sa.Text),  # with its address: the calls that count against one limit
    sa.Index("ix_calls_place", "run", "path"),
    sa.Index("ix_calls_history", "model", "role", "started_at"),
)

accounts = sa.Table(
    "accounts",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("limit_usd", sa.Double),
    sa.Column("used_usd", sa.Double, nullable=False),  # confirmed, in flight or possibly billed
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("process", sa.Text, nullable=False),
    sa.Column("expires", sa.Double, nullable=False),
)

providers = sa.Table(
    "providers",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("most", sa.Double, nullable=False),  # open requests, just after its last 429
    sa.Column("cut_at", sa.Double, nullable=False),
)

documents = sa.Table(
    "documents",
    metadata,
    _run_key(),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("editable", sa.Boolean, nullable=False),
    sa.Column("mirrored", sa.Boolean, nullable=False),  # this version has been in the run's folder
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("entry", sa.Integer),  # the journal's last when it was written; null in older workspaces
)

steering = sa.Table(
    "steering",
    metadata,
    _run_key(),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("standing", sa.Boolean, nullable=False),
    sa.Column("active", sa.Boolean, nullable=False),
)

records = sa.Table(
    "records",
    metadata,
    _run_key(),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("data", sa.JSON, nullable=False),
    sa.Column("entry", sa.Integer),  # as for documents
    sa.Index("ix_records_kind", "run", "kind", "number"),
)

books = sa.Table(
    "books",
    metadata,
    sa.Column("text", sa.Text, primary_key=True),  # the gist or fingerprint of a problem, or of a user's proof
    sa.Column("book", sa.Text, nullable=False),
    sa.Column("target", sa.Text),  # of a problem: under which name the book knows it
)

facts = sa.Table(
    "facts",
    metadata,
    sa.Column("book", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("run", sa.Text, sa.ForeignKey("runs.id"), nullable=False),
    sa.Column("path", sa.Text, nullable=False),  # of the node that brought it; empty for a person
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("bundles", sa.Integer),  # how many it has travelled in
    sa.Column("origin", sa.Text),  # of a copy: the book and number of the row that was written first
)

subjects = sa.Table(
    "subjects",
    metadata,
    sa.Column("subject", sa.Text, primary_key=True),  # a quotation, or the digest of a user's own checkers
    sa.Column("book", sa.Text, primary_key=True, index=True),  # that is told of it
)

marks = sa.Table(
    "marks",
    metadata,
    sa.Column("mark", sa.BigInteger, primary_key=True, autoincrement=False),  # the hash of a few words of a proof
    sa.Column("book", sa.Text, primary_key=True),
    sa.Column("claim", sa.Text, primary_key=True),
)

works = sa.Table(
    "works",
    metadata,
    sa.Column("text", sa.Text, primary_key=True),  # the hash of a paper that the user has supplied
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("front", sa.Text, nullable=False),  # its title, authors and first lines
    sa.Column("created_at", sa.Double, nullable=False),
)

errands = sa.Table(
    "errands",
    metadata,
    _run_key(),
    sa.Column("errand", sa.Text, primary_key=True, index=True),  # what the run is buying, so that no other does
)

upgrades = sa.Table(
    "upgrades",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),  # what a migration has left to the layers that know the data
)

studies = sa.Table(
    "studies",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False),  # the same sample and models give the same key
    sa.Column("design", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("stop_requested", sa.Boolean, nullable=False),
    sa.Column("turn", sa.Text),  # of the last command, whose jobs alone count
    sa.Column("closed", sa.Text),  # why no more of them start
    sa.Column("measured", sa.JSON(none_as_null=True)),  # of a calibration: what is shown beside labels
)

study_runs = sa.Table(
    "study_runs",
    metadata,
    sa.Column("run", sa.Text, primary_key=True),
    sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), nullable=False, index=True),
)


def next_number(conn: sa.Connection, table: sa.Table, run: str) -> int:
    last = conn.scalar(sa.select(sa.func.max(table.c.number)).where(table.c.run == run))
    return int(last or 0) + 1


def last_entry(conn: sa.Connection, run: str) -> int:
    return next_number(conn, journal, run) - 1
