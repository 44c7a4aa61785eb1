"""Making today's tables, or bringing those of an earlier release up to date with Alembic."""

import sqlalchemy as sa

from lakatos.errors import LakatosError
from lakatos.store.tables import metadata

REVISION = "0008"
_VERSION = sa.Table("alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True))


def revision_of(conn: sa.Connection) -> str | None:
    return conn.scalar(_VERSION.select()) if sa.inspect(conn).has_table(_VERSION.name) else None


def bring_up_to_date(conn: sa.Connection, name: str) -> None:
    if (revision := revision_of(conn)) is None:
        for tables in (metadata, _VERSION.metadata):
            tables.create_all(conn, checkfirst=False)
        conn.execute(_VERSION.insert().values(version_num=REVISION))
        return
    from alembic import command, util
    from alembic.config import Config

    config = Config(attributes={"connection": conn})
    config.set_main_option("script_location", "lakatos.store:migrations")
    try:
        command.upgrade(config, "head")
    except util.CommandError:
        by = "a newer Lakatos. Upgrade to open it" if revision > REVISION else "a Lakatos from before the first release"
        raise LakatosError(f"{name} was written by {by}.") from None
