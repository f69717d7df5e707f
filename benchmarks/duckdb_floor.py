"""What DuckDB alone takes to store the traces of a dump, given them as finished columns."""

import argparse
import time

from harness import dump, new_warehouse

from tfdbg_sql import Warehouse
from tfdbg_sql.ingest import tuning
from tfdbg_sql.store.connection import connect, transaction
from tfdbg_sql.store.rows import insert

ROWS_A_STATEMENT = 1 << 15

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", nargs="?", default="health")
    path = new_warehouse("floor")
    Warehouse(path).ingest(dump(parser.parse_args().dump))
    with connect(path, write=True) as connection:
        traces = connection.sql("FROM internal.traces").to_arrow_table().combine_chunks()
        filled = [name for name in traces.column_names if traces[name].null_count < len(traces)]
        tuning.configure(connection)
        for table, columns in ("every", traces.column_names), ("filled", filled):
            connection.execute(
                f"CREATE TABLE internal.{table} AS "
                f"SELECT {', '.join(columns)} FROM internal.traces LIMIT 0"
            )
            began = time.perf_counter()
            with transaction(connection):
                for start in range(0, len(traces), ROWS_A_STATEMENT):
                    insert(connection, table, traces.select(filled).slice(start, ROWS_A_STATEMENT))
            seconds = time.perf_counter() - began
            print(f"{len(traces):,} traces into {len(columns)} columns: {seconds:.2f} s")
