"""Statements that are compiled once, for the queries that every model call makes.

A call makes dozens of tiny queries, and SQLAlchemy takes several times longer to build and dispatch one than the
database takes to answer it. Here it still writes the SQL and converts the values, and the driver does the rest.
"""

from collections import namedtuple
from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql.compiler import ExpandedState, SQLCompiler

_Convert = Callable[[Any], Any]
_Query = sa.Select[*tuple[Any, ...]] | sa.Insert | sa.Update | sa.Delete


class Statement:
    """Make one at import, with `sa.bindparam(name)` for each value, and pass the values by name.

    As with `Connection.execute`, values that are named after columns are what an insert or update sets, a list goes
    to `column.in_(sa.bindparam(name))`, and errors are SQLAlchemy's. Defaults computed in Python are not applied.
    """

    def __init__(self, query: _Query) -> None:
        self._query = query
        self._forms: dict[tuple[str, ...], _Form] = {}

    def run(self, conn: sa.Connection, /, **values: Any) -> int:
        """The number of rows that it changed."""
        return self._execute(conn, values)[0]

    def rows(self, conn: sa.Connection, /, **values: Any) -> list[Any]:
        """Named tuples."""
        return self._execute(conn, values)[1]

    def first(self, conn: sa.Connection, /, **values: Any) -> Any:
        rows = self._execute(conn, values)[1]
        return rows[0] if rows else None

    def scalar(self, conn: sa.Connection, /, **values: Any) -> Any:
        row = self.first(conn, **values)
        return None if row is None else row[0]

    def _execute(self, conn: sa.Connection, values: dict[str, Any]) -> tuple[int, list[Any]]:
        dialect = conn.dialect
        key = (dialect.name, *values)
        if key not in self._forms:
            self._forms[key] = _Form(self._query, dialect, list(values))
        form = self._forms[key]
        sql, parameters = form.bind(values)
        try:
            cursor = conn.connection.dbapi_connection.execute(sql, parameters)  # type: ignore[union-attr]
            rows = form.fetch(cursor) if cursor.description else []
            return cursor.rowcount, rows
        except dialect.loaded_dbapi.Error as error:
            if gone := dialect.is_disconnect(error, conn.connection, None):
                conn.invalidate(error)
            base = dialect.loaded_dbapi.Error
            raise sa.exc.DBAPIError.instance(
                sql, None, error, base, connection_invalidated=gone, dialect=dialect
            ) from error


class _Form:
    """A statement for one kind of database and one set of names."""

    def __init__(self, query: _Query, dialect: sa.Dialect, names: list[str]) -> None:
        compiled = query.compile(dialect=dialect, column_keys=names)
        assert isinstance(compiled, SQLCompiler)
        self._compiled = compiled
        self._dialect = dialect
        self._columns = [column.type.dialect_impl(dialect) for column in query.exported_columns]
        self._constants = {name: bind.value for bind, name in compiled.bind_names.items() if not bind.required}
        self._to_driver: dict[str, _Convert] = {
            name: convert
            for bind, name in compiled.bind_names.items()
            if not bind.expanding and (convert := bind.type.dialect_impl(dialect).bind_processor(dialect))
        }
        self._lists = [name for bind, name in compiled.bind_names.items() if bind.expanding]
        self._expansions: dict[tuple[int, ...], ExpandedState] = {}
        self._result: tuple[Any, list[tuple[int, _Convert]]] | None = None

    def bind(self, values: dict[str, Any]) -> tuple[str, Any]:
        values = self._constants | values
        for name, convert in self._to_driver.items():
            values[name] = convert(values[name])
        sql = self._compiled.string
        order: Sequence[str] | None = self._compiled.positiontup
        if self._lists:  # a list takes a placeholder for each item
            lengths = tuple(len(values[name]) for name in self._lists)
            if lengths not in self._expansions:
                self._expansions[lengths] = self._compiled.construct_expanded_state(values)
            expanded = self._expansions[lengths]
            sql, order = expanded.statement, expanded.positiontup
            for name in self._lists:
                values.update(zip(expanded.parameter_expansion[name], values.pop(name), strict=True))
        return sql, [*map(values.__getitem__, order or ())] if self._dialect.positional else values

    def fetch(self, cursor: DBAPICursor) -> list[Any]:
        if self._result is None:
            names, codes = zip(*(column[:2] for column in cursor.description), strict=True)
            converters = (
                kind.result_processor(self._dialect, code) for kind, code in zip(self._columns, codes, strict=True)
            )
            named = namedtuple("named", names, rename=True)  # type: ignore[misc]
            self._result = named, [(at, convert) for at, convert in enumerate(converters) if convert]
        row_type, from_driver = self._result
        rows = []
        for row in map(list, cursor.fetchall()):
            for at, convert in from_driver:
                row[at] = convert(row[at])
            rows.append(tuple.__new__(row_type, row))
        return rows
