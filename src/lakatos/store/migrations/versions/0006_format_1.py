"""The first released format, from which the migrations start. A new database is made from today's tables."""

revision = "0006"
down_revision = None
