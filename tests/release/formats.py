"""The warehouses and lakes that releases wrote, and what they held.

To keep one of a new format version, run `python -m tests.release.formats`. It never replaces one.
"""

import hashlib
import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests import scenarios
from tfdbg_sql import Warehouse
from tfdbg_sql.store import schema

FOLDER = Path(__file__).with_name("formats")
DUMPS = ["log_of_zero_full_tensor", "nan_in_while", "eager_reciprocal", "unbuffered_sigkill"]
# What the dumps recorded. Links are left out: a later release may correct them.
RECORDED = {
    "runs": "path, tags::VARCHAR, started_at, tfdbg_run_id, tensorflow_version, file_version",
    "dump_files": "file, bytes_consumed, records_consumed",
    "source_files": "host_name, file_path, lines",
    "stack_frames": "frame_id, file_index, line, func",
    "stacks": "stack_id, depth, frame_id",
    "devices": "device_id, device_name",
    "graphs": "graph_id, graph_name, outer_graph_id",
    "graph_op_creations": "op_id, graph_id, op_name, op_type, input_names, stack_id",
    "executions": "execution_id, wall_time, op_type, graph_id, stack_id",
    "execution_inputs": "execution_id, position, tf_tensor_id",
    "execution_outputs": "execution_id, position, tf_tensor_id, dtype, nan_count, blob_id",
    "traces": "tensor_id, wall_time, op_name, output_slot, dtype, shape, nan_count, mean, blob_id",
    "tensor_blobs": "blob_id, content",
}


def digests(warehouse, columns_by_relation):
    found = {}
    for relation, columns in columns_by_relation.items():
        rows = warehouse.sql(
            f"SELECT run, {columns} FROM {relation} "
            "JOIN (SELECT run_id, name AS run FROM runs) USING (run_id) ORDER BY ALL"
        ).tuples()
        found[relation] = [len(rows), hashlib.sha256(repr(rows).encode()).hexdigest()[:16]]
    return found


def unpack(archive, folder):
    """Gives the expectations, beside `warehouse.duckdb` and `lake` in the folder."""
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return json.loads((folder / "expected.json").read_text())


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def _keep(archive):
    # The dumps' place is stored in the runs, so it must say nothing of this machine.
    dumps = scenarios.unpack(Path("/tmp/dumps"))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        warehouse = Warehouse(folder / "warehouse.duckdb")
        unpack(max(FOLDER.with_name("recordings").glob("*.tar.xz")), dumps / "recorded")
        paths = [*(dumps / name for name in DUMPS), dumps / "recorded"]
        warehouse.ingest(*paths, tags={"release": archive.name[:4]})
        warehouse.export(folder / "lake")
        expected = {"columns": RECORDED, "digests": digests(warehouse, RECORDED)}
        (folder / "expected.json").write_text(json.dumps(expected))
        with tarfile.open(archive, "x:xz") as files:
            for path in sorted(folder.iterdir()):
                files.add(path, path.name, filter=_anonymous)
    shutil.rmtree(dumps)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    newest = FOLDER / f"{schema.revisions()[-1]}.tar.xz"
    sys.exit(f"{newest} exists" if newest.exists() else _keep(newest))
