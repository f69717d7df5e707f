import duckdb

from tfdbg_sql.store import schema
from tfdbg_sql.store.tables.metadata import METADATA


def test_the_declared_tables_are_what_the_migrations_make(tmp_path):
    schema.create(tmp_path / "new.duckdb")
    with duckdb.connect(tmp_path / "new.duckdb", read_only=True) as connection:
        migrated = connection.execute(
            f"""
            SELECT t.table_name, t.comment,
                   list((c.column_name, c.data_type, c.comment) ORDER BY c.column_index)
            FROM duckdb_tables() AS t JOIN duckdb_columns() AS c USING (table_oid)
            WHERE t.schema_name = 'internal' AND t.table_name <> '{schema.VERSION_TABLE}'
            GROUP BY ALL
            """
        ).fetchall()
    declared = {
        table.name: (
            table.comment,
            [(c.name, str(c.type).partition(" USING ")[0], c.comment) for c in table.columns],
        )
        for table in METADATA.tables.values()
    }
    assert {name: (comment, columns) for name, comment, columns in migrated} == declared
    assert all(comment and all(c[2] for c in columns) for comment, columns in declared.values())
