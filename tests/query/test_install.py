from pathlib import Path

import duckdb
import pytest

from tfdbg_sql import TfdbgSqlError
from tfdbg_sql.query import install
from tfdbg_sql.query.saved import parse_query


@pytest.fixture
def connection():
    with duckdb.connect() as connection:
        connection.execute("CREATE SCHEMA internal")
        yield connection


@pytest.fixture
def installing(connection, monkeypatch):
    def run(**files):
        queries = [parse_query(text, Path(f"topic/{name}.sql")) for name, text in files.items()]
        monkeypatch.setattr(install, "bundled_queries", lambda: queries)
        install.install(connection)

    return run


def test_files_are_installed_after_what_they_use(connection, installing):
    installing(
        a="SELECT internal.twice(n) AS n FROM b(3)",
        b="-- param: n INTEGER | N.\n-- param: plus DOUBLE = -0.5 | P.\n"
        "SELECT $n + $plus + n AS n FROM c",
        c="WITH a AS (SELECT 10 AS n) SELECT n FROM a",
        _twice="-- param: x DOUBLE | X.\n2 * $x;",
    )
    assert connection.execute("FROM a").fetchall() == [(25,)]
    assert connection.execute("FROM b(1, p_plus := 2)").fetchall() == [(13,)]


def test_a_new_library_drops_the_old_and_keeps_the_users_objects(connection, installing):
    installing(old_view="SELECT 1", old_macro="SELECT $run", kept="SELECT 1")
    connection.execute("CREATE VIEW mine AS SELECT 7; CREATE MACRO my_macro() AS 8")
    installing(kept="SELECT 2")
    assert connection.execute("SELECT *, my_macro() FROM kept, mine").fetchall() == [(2, 7, 8)]
    for gone in "old_view", "old_macro(1)":
        with pytest.raises(duckdb.CatalogException):
            connection.execute(f"FROM {gone}")


def test_a_users_object_is_never_replaced(connection, installing):
    connection.execute("CREATE VIEW mine AS SELECT 7")
    with pytest.raises(TfdbgSqlError, match=r"main\.mine, which is taken"):
        installing(mine="SELECT 1")
    assert connection.execute("FROM mine").fetchall() == [(7,)]


@pytest.mark.parametrize("text", ["SELEC 1", "FROM nowhere", "SELECT 'open"])
def test_a_broken_file_is_named_and_changes_nothing(connection, installing, text):
    installing(good="SELECT 1")
    with pytest.raises(TfdbgSqlError, match=r"topic/broken\.sql"):
        installing(good="SELECT 2", broken=text)
    assert connection.execute("FROM good").fetchall() == [(1,)]
