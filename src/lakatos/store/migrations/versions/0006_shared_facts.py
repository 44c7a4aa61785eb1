"""A fact can come from a bundle, or from another book."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("facts", sa.Column("bundles", sa.Integer))
    op.add_column("facts", sa.Column("origin", sa.Text))
