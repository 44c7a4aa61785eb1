"""Opening a workspace's database, and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from lakatos.errors import LakatosError

REVISION = "0003"


def use_wal(path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=60)) as conn:
        conn.execute("PRAGMA journal_mode=WAL")


def _configure(conn: sqlite3.Connection, _record: Any) -> None:
    conn.isolation_level = None  # we issue BEGIN ourselves
    conn.execute("PRAGMA foreign_keys=ON")
    conn.execute("PRAGMA synchronous=FULL")  # a paid reply must outlive a power cut
    conn.execute("PRAGMA wal_autocheckpoint=250")  # a log of 1 MB; the usual 4 MB is more than most runs store


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)), connect_args={"timeout": 120}, max_overflow=-1
        )
        sa.event.listen(self.engine, "connect", _configure)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name(".setup.lock")):
                use_wal(path)
                self._migrate()
        except (OSError, sqlite3.Error) as error:
            raise LakatosError(f"The workspace's database {path} cannot be opened: {error}.") from None

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as conn:
            conn.exec_driver_sql("BEGIN")
            yield conn

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One writer at a time, from the first statement on, so that check-then-write is safe across processes."""
        with self.engine.begin() as conn:
            conn.exec_driver_sql("BEGIN IMMEDIATE")
            yield conn

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        with self.read() as conn:
            known = sa.inspect(conn).has_table("alembic_version")
            if known and conn.scalar(sa.text("SELECT version_num FROM alembic_version")) == REVISION:
                return
        from alembic import command, util
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "lakatos.store:migrations")
        with self.write() as conn:
            config.attributes["connection"] = conn
            try:
                command.upgrade(config, "head")
            except util.CommandError:
                raise LakatosError(f"{self.path} was written by a newer Lakatos. Upgrade to open it.") from None
