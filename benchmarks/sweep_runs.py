"""Multiplies a few real recordings of `fit` into a warehouse, or a lake, of many runs."""

import io
import shutil
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import HERE, TFDBG_SQL, WORK, measure, new_warehouse

from tfdbg_sql import Warehouse
from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.store.connection import connect, transaction
from tfdbg_sql.store.cores import cores
from tfdbg_sql.store.lake import layout
from tfdbg_sql.store.lake.checksums import put_with_checksums
from tfdbg_sql.store.lake.packing import renew_packs
from tfdbg_sql.store.lake.packs import PACKED_TABLES
from tfdbg_sql.store.lake.storage import Disk
from tfdbg_sql.store.runs import table_columns

RATES = ("0.001", "0.01", "0.03", "0.1", "30")  # The last ends in NaN.
# Each copy gets figures of its own, since equal ones would compress too well.
FIGURES = {
    "scalar_links": ("value", "wall_time"),
    "weight_links": ("weight_norm", "gradient_norm", "update_norm", "new_norm", "wall_time"),
}
_RANDOM = np.random.default_rng()


def recorded(name: str, rates: Iterable[str] = RATES) -> Path:
    """A warehouse with a run for each learning rate. Recorded on first use."""
    if not (path := WORK / f"{name}.duckdb").exists():
        draft = new_warehouse("recording")
        for rate in rates:
            shutil.rmtree(dump := WORK / f"fit_{rate}", ignore_errors=True)
            script = HERE / "sweep_workload.py"
            measure(TFDBG_SQL, "record", "--db", draft, "--dump", dump, script, rate)
        draft.rename(path)
    return path


def warehouse_of(count: int) -> Path:
    """The recordings and copies of all their rows, `count` runs in all."""
    if (path := WORK / f"sweep_{count}.duckdb").exists():
        return path
    draft = shutil.copyfile(recorded("fits"), new_warehouse("multiplying"))
    with connect(draft, write=True) as connection, transaction(connection):
        for table in table_columns(connection):
            changes = ["number + 1 AS run_id"]
            changes += [f"{c} * (1 + random() / 1000) AS {c}" for c in FIGURES.get(table, ())]
            changes += ["'run_' || number AS name"] if table == "runs" else []
            connection.execute(
                f"""
                INSERT INTO internal.{table} SELECT t.* REPLACE ({", ".join(changes)})
                FROM range({len(RATES)}, {count}) AS copies (number)
                JOIN internal.{table} AS t ON t.run_id = number % {len(RATES)} + 1
                ORDER BY number, t.rowid
                """
            )
    return draft.rename(path)


def lake_of(count: int) -> Path:
    """The exported recordings and copies of their files, `count` runs in all.

    To save room, a copy has only the first row of each table that no pack holds, and of the public
    relations, which are for other programs, only `runs`.
    """
    if (path := WORK / f"sweep_{count}_lake").exists():
        return path
    shutil.rmtree(draft := WORK / "multiplying_lake", ignore_errors=True)
    originals = [run.run_id for run in Warehouse(recorded("fits")).export(draft).runs]
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        shares = (range(len(RATES) + n, count, cores()) for n in range(cores()))
        list(pool.map(partial(_copy_runs, draft, originals), shares))
    renew_packs(layout.Lake(draft, RELEASE), sys.exit)
    return draft.rename(path)


class _HastyDisk(Disk):
    """Without drafts and flushes, which would take most of the time."""

    def create(self, name: str, content: bytes) -> None:
        Path(self.root, name).write_bytes(content)

    def put(self, source: Path, name: str) -> None:
        """The file was written in its place."""


def _copy_runs(root: Path, originals: list[int], numbers: range) -> None:
    lake = layout.Lake(root, RELEASE)
    lake.storage = _HastyDisk(lake.root)
    for place, original in enumerate(originals):
        _copy_run(lake, original, [n for n in numbers if n % len(originals) == place])


def _copy_run(lake: layout.Lake, original: int, numbers: list[int]) -> None:
    root = Path(lake.root)
    [revision] = lake.committed(original).values()
    tables = {}
    for folder in [*map(layout.folder_of, layout.run_tables(RELEASE)), layout.COMMITTED]:
        if (file := root / layout.run_file(folder, original, revision)).exists():
            rows = pq.ParquetFile(file).read()
            tables[folder] = rows if Path(folder).name in PACKED_TABLES else rows[:1]
    unchanged = {folder: _parquet(rows) for folder, rows in tables.items()}
    for number in numbers:
        run_id = lake.claim_id(f"copy {number}", ())
        name = lake.claim_name(f"run_{number}", run_id)
        for folder, rows in tables.items():
            changes = _changes(Path(folder).name, rows, name, number)
            file = root / (relative := layout.run_file(folder, run_id, revision))
            file.parent.mkdir()
            file.write_bytes(_parquet(rows, **changes) if changes else unchanged[folder])
            put_with_checksums(lake.storage, file, relative)
        lake.mark_present(run_id)


def _changes(table: str, rows: pa.Table, name: str, number: int) -> dict[str, object]:
    """The columns in which a copy's file differs from the original's."""
    if table == "runs":
        return {"name": [name], "lake_relations": [[layout.COMMITTED]]}
    if table == "file_sets":
        return {"tfdbg_run_id": [f"{number:08x}"] * len(rows)}
    return {
        column: pc.multiply(rows[column], 1 + _RANDOM.random(len(rows)) / 1000)
        for column in FIGURES.get(table, ())
    }


def _parquet(rows: pa.Table, **changes: object) -> bytes:
    changed = pa.table({name: changes.get(name, rows[name]) for name in rows.column_names})
    pq.write_table(changed, file := io.BytesIO(), compression="zstd", store_schema=False)
    return file.getvalue()
