import json
import random
import subprocess
import sys
import zipfile
import zlib

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from lakatos import LakatosError
from lakatos.store import runs, tables, texts
from lakatos.store.database import Database
from lakatos.store.migrations import REVISION
from lakatos.store.statements import Statement
from tests.stored.write import HERE


@pytest.fixture
def database(tmp_path, either_database):
    return Database(tmp_path / "lakatos.db", either_database)


def lay_out_format_1(url):
    """With the tables of the stored workspace of that format, and none of its rows."""
    with zipfile.ZipFile(HERE / "first.zip") as stored:
        stored.extractall()
    first = sa.MetaData()
    sa.event.listen(first, "column_reflect", lambda _, __, column: column.update(type=column["type"].as_generic()))
    old, new = sa.create_engine("sqlite:///research/.lakatos/lakatos.db"), sa.create_engine(url)
    first.reflect(old)
    with new.begin() as conn:
        first.create_all(conn)
        conn.exec_driver_sql("INSERT INTO alembic_version VALUES ('0006')")
    old.dispose()
    new.dispose()


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("is_shared", [False, True], ids=["sqlite", "postgresql"])
def test_the_migrations_lead_to_todays_schema(is_new, is_shared, request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if is_shared else None
    if not is_new:
        lay_out_format_1(url.replace("postgresql:", "postgresql+psycopg:") if url else "sqlite:///lakatos.db")
    database = Database(tmp_path / "lakatos.db", url)
    with database.read() as conn:
        context = MigrationContext.configure(conn)
        assert (context.get_current_revision(), compare_metadata(context, tables.metadata)) == (REVISION, [])


def test_a_newer_workspace_is_refused_and_left_alone(database, either_database):
    with database.write() as conn:
        conn.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(LakatosError, match="newer Lakatos"):
        Database(database.path, either_database)


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "broken.db").write_text("not a database" * 100)
    with pytest.raises(LakatosError, match="cannot be opened"):
        Database(tmp_path / "broken.db")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.lists(st.tuples(st.text(max_size=8), st.integers(1, 600)), max_size=40))
@example([(f"∀{number} ", 600) for number in range(40)])
def test_a_text_comes_back_as_it_went_in(database, paragraphs):
    text = "\n\n".join(words * times for words, times in paragraphs)
    with database.write() as conn:
        assert texts.get(conn, texts.put(conn, text)) == text


@pytest.mark.parametrize("text", [b"", b"x", random.Random(0).randbytes(60_000)], ids=len)
def test_a_stored_text_is_plain_zlib(database, text):
    with database.write() as conn:
        texts.put(conn, text)
        assert zlib.decompress(conn.scalar(sa.select(tables.texts.c.body))) == text


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_a_write_that_is_broken_off_in_a_query_leaves_nothing_behind(database, error):
    def break_off(*_):
        raise error

    def write():
        with database.write() as conn:
            texts.put(conn, "half done")
            sa.event.listen(database.engine, "do_execute", break_off)
            conn.execute(tables.texts.select())

    with database.write() as conn:
        kept = texts.put(conn, "kept")
    with pytest.raises(error):
        write()
    sa.event.remove(database.engine, "do_execute", break_off)
    with database.write() as conn:
        assert conn.scalars(sa.select(tables.texts.c.hash)).all() == [kept]


def test_a_growing_document_is_stored_about_once(database):
    chance = random.Random(0)
    paragraphs = [chance.randbytes(200).hex() for _ in range(1000)]
    with database.write() as conn:
        for end in range(50, 1001, 50):
            texts.put(conn, f"Round {end}\n\n" + "\n\n".join(paragraphs[:end]))
        stored = sum(len(row.body) for row in conn.execute(tables.texts.select()))
    assert stored < 2 * 200 * len(paragraphs)


def test_a_compiled_statement_does_what_sqlalchemy_does(database):
    wanted = tables.runs.c.id.in_(sa.bindparam("ids"))
    select = tables.runs.select().where(wanted, tables.runs.c.book == "book").order_by(tables.runs.c.id)
    read, update = Statement(select), Statement(tables.runs.update().where(wanted))
    with database.write() as conn:
        for run in "abc":
            runs.create(conn, run, "100%", "definition", "settings", "book", "target")
        assert update.run(conn, ids=["a", "b"], ending={"reason": ["∞"]}, stop_requested=True) == 2
        assert update.run(conn, ids=["b"], ending=None) == 1
        for ids in ([], ["a"], ["a", "b", "c", "d"]):
            expected = [row._asdict() for row in conn.execute(select, {"ids": ids})]
            assert repr([row._asdict() for row in read.rows(conn, ids=ids)]) == repr(expected)
    with pytest.raises(sa.exc.IntegrityError), database.write() as conn:
        update.run(conn, ids=["a"], title=None)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text() | st.integers(), inner, max_size=3),
)


@given(_JSON)
@example("".join(map(chr, range(0xD800))))
@example(["\ud800"])
@example([10**40, -(10**40)])
def test_the_json_that_is_hashed_is_the_standard_librarys(value):
    assert texts.to_json(value) == json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def test_the_database_can_be_the_first_module_imported():
    subprocess.run([sys.executable, "-c", "import lakatos.store.database"], check=True)
