"""A thousand runs of about 10,000 traces in one warehouse: ingest, ingest again, and queries."""

import argparse
import io
import struct
import time
from itertools import pairwise
from pathlib import Path

from harness import TFDBG_SQL, WORK, dump, measure, megabytes, new_warehouse

from tfdbg_sql import Warehouse
from tfdbg_sql.dump.framing import framed, payloads
from tfdbg_sql.dump.messages import DebugEvent


def recordings(name: str) -> dict[str, list[bytes]]:
    files = {file.name: file.read_bytes() for file in dump(name).iterdir()}
    return {name: list(payloads(io.BytesIO(data), len(data))) for name, data in files.items()}


def write_run(files: dict[str, list[bytes]], folder: Path, number: int) -> None:
    """A real recording, as if made `number` minutes later under a run id of its own."""
    folder.mkdir(parents=True)
    for name, events in files.items():
        if name.endswith("metadata"):
            event = DebugEvent.FromString(events[0])
            event.debug_metadata.tfdbg_run_id = b"%08x" % number
            events = [event.SerializeToString()]
        times = (struct.unpack_from("<d", event, 1)[0] + 60 * number for event in events)
        moved = (struct.pack("<Bd", 9, t) + e[9:] for t, e in zip(times, events, strict=True))
        (folder / name).write_bytes(b"".join(map(framed, moved)))


def tree(count: int) -> Path:
    """Every tenth run has a NaN."""
    root = WORK / f"tree_{count}"
    healthy, broken = recordings("short"), recordings("short_nan")
    for number in range(count):
        if not (folder := root / f"run_{number:04}").exists():
            write_run(broken if number % 10 == 9 else healthy, folder, number)
    return root


def ingest_in_tenths(root: Path, warehouse: Warehouse) -> None:
    """Shows whether a late run costs more than an early one."""
    marks = [time.perf_counter()]

    def progress(done: int, total: int) -> None:
        if done * 10 >= total * len(marks):
            marks.append(time.perf_counter())

    warehouse.ingest(root, progress=progress)
    tenths = (f"{after - before:.1f}" for before, after in pairwise(marks))
    print("seconds for each tenth of the runs:", ", ".join(tenths))


def time_queries(warehouse: Warehouse, skip: list[str]) -> None:
    names = [name for (name,) in warehouse.sql("SELECT name FROM runs ORDER BY name").tuples()]
    for name in names[1:5]:
        warehouse.tag(name, {"repeat": "yes"})
    [log] = warehouse.sql(
        "FROM tensors WHERE run = $run AND op_type = 'Log' AND kind = 'eager'", {"run": names[-1]}
    ).dicts()
    [loss] = warehouse.sql(
        "FROM tensors WHERE run = $run AND op_name = 'Mean' AND step = 15", {"run": names[-1]}
    ).dicts()
    values = {
        "run": names[-1],
        "candidate": names[-1],
        "baseline": names[0],
        "tensor_id": loss["tensor_id"],
        "execution_id": loss["execution_id"],
        "line": log["line"],
        "op": "Mean",
        "step": 15,
        "tag": "repeat",
        "layer": "block",
        "name": "loss",
    }
    for query in warehouse.queries():
        if query.name in skip:
            continue
        arguments = {param.name: values[param.name] for param in query.params if param.required}
        began = time.perf_counter()
        with warehouse.stream_query(query.name, **arguments) as rows:
            list(rows)
        print(f"{time.perf_counter() - began:6.2f} s  {query.name}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", choices=["ingest", "tenths", "queries"])
    parser.add_argument("--skip", nargs="*", default=[], metavar="QUERY")
    options = parser.parse_args()
    root, path = tree(options.runs), WORK / "many.duckdb"
    if options.only == "tenths":
        ingest_in_tenths(root, Warehouse(new_warehouse("many")))
    if options.only in (None, "ingest"):
        print("ingest:", measure(TFDBG_SQL, "ingest", root, "--db", new_warehouse("many")))
        print("again: ", measure(TFDBG_SQL, "ingest", root, "--db", path))
        print(f"{megabytes(root):.0f} MB to {megabytes(path):.0f} MB")
    if options.only in (None, "queries"):
        time_queries(Warehouse(path, notify=lambda _: None), options.skip)
