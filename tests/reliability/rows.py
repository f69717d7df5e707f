"""Compares warehouses row by row, in every table that there is."""

import shutil

from tfdbg_sql import Warehouse
from tfdbg_sql.api.upkeep import RELEASE

# Where and when a file was seen, and the numbers and names that follow from the order of ingest.
_CIRCUMSTANCES = {
    "runs": ["name", "path"],
    "file_sets": ["folder"],
    "ledger": ["file", "modified"],
}


def digest(warehouse, run=None):
    """For each table of the schema `internal`: how many rows it has, and a hash of them all."""
    with warehouse._connect() as connection:
        tables = connection.execute(
            """
            SELECT table_name, list(column_name ORDER BY column_index) FROM duckdb_columns()
            SEMI JOIN duckdb_tables() USING (table_oid)
            WHERE schema_name = 'internal' AND table_name NOT IN ('settings', 'bookmark_links')
            GROUP BY ALL
            """
        ).fetchall()
        parts = [_digest_of(*table, run) for table in tables if not run or "run_id" in table[1]]
        rows = connection.execute(" UNION ALL ".join(parts)).fetchall()
    return {table: (count, total) for table, count, total in rows}


def _digest_of(table, columns, run):
    left_out = {"run_id", *_CIRCUMSTANCES.get(table, ())}
    row = ", ".join(f'"{column}"' for column in columns if column not in left_out)
    where = f"WHERE run_id = (SELECT run_id FROM internal.runs WHERE name = '{run}')" if run else ""
    return f"SELECT '{table}', count(*), sum(hash({row})) FROM internal.{table} {where}"


def differences(one, other):
    """The tables in which two digests differ, with the row counts of both."""
    assert one.keys() == other.keys()
    assert one["runs"][0] and one["ledger"][0]
    return {name: (one[name][0], other[name][0]) for name in one if one[name] != other[name]}


def problems(warehouse, severity="error"):
    """(The file's kind, offset, the problem's kind) of each problem of this severity."""
    return warehouse.sql(
        "SELECT split_part(file, '.', -1), byte_offset, kind FROM ingest_problems "
        "WHERE severity = $severity ORDER BY ALL",
        {"severity": severity},
    ).tuples()


def scalar(warehouse, sql):
    [(value,)] = warehouse.sql(sql).tuples()
    return value


class Warehouses:
    """Gives empty warehouses."""

    def __init__(self, folder):
        self._folder, self._count = folder, 0

    def new(self, **options):
        self._count += 1
        path = shutil.copyfile(RELEASE.blank_file(), self._folder / f"w{self._count:05}.duckdb")
        return Warehouse(path, **options)

    def digest_of(self, *paths):
        """That of an undisturbed ingest."""
        warehouse = self.new()
        warehouse.ingest(*paths)
        found = digest(warehouse)
        warehouse.path.unlink()
        return found
