"""Records and documents say how far the journal had got, so that a run can be forked."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("records", sa.Column("entry", sa.Integer))
    op.add_column("documents", sa.Column("entry", sa.Integer))
    op.create_index("ix_records_kind", "records", ["run", "kind", "number"])
