"""The file and its macros work in DuckDB 1.4, which `make test` installs beside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tfdbg_sql.query.library import bundled_queries
from tfdbg_sql.query.runner import statement

pytestmark = pytest.mark.slow

OLD_DUCKDB = Path(__file__).parents[2] / ".venv-duckdb-1.4"
RUN = "log_of_zero_full_tensor"
COUNT_ROWS = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
def count(sql):
    try:
        return len(connection.execute(sql).fetchall())
    except duckdb.Error as error:
        return str(error)
print(json.dumps([duckdb.__version__, {sql: count(sql) for sql in json.load(sys.stdin)}]))
"""


@pytest.mark.skipif(not OLD_DUCKDB.is_dir(), reason="`make test` installs DuckDB 1.4")
def test_every_relation_and_query_gives_as_many_rows(warehouse, dumps):
    warehouse.ingest(dumps / RUN, dumps / "log_of_zero_fixed", tags={"Log": "yes"})
    [log] = warehouse.sql(f"FROM tensors WHERE run = '{RUN}' AND op_name = 'Log' AND step = 5")
    examples = log | {"op": "Log", "file": log["file_path"], "baseline": "log_of_zero_fixed"}
    by_type = {"RUN": RUN, "VARCHAR": "Log", "BOOLEAN": True}
    statements = [
        statement(
            query,
            {
                p.name: examples.get(p.name, by_type.get(p.type, 1)) if p.required else p.default
                for p in query.params
            },
        )
        for query in bundled_queries()
        if not query.private and query.kind != "scalar"
    ]
    done = subprocess.run(
        [sys.executable, "-c", COUNT_ROWS, warehouse.path],
        input=json.dumps(statements),
        env=os.environ | {"PYTHONPATH": str(OLD_DUCKDB)},
        capture_output=True,
        text=True,
        check=True,
    )
    version, counts = json.loads(done.stdout)
    assert version.startswith("1.4.")
    assert {sql: n for sql, n in counts.items() if n != len(warehouse.sql(sql))} == {}
