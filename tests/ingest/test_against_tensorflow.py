"""Records with the installed TensorFlow, and holds every stored field to its own classes."""

import subprocess
import sys

import numpy as np
import pytest

from tests import wire
from tfdbg_sql import Warehouse

tf = pytest.importorskip("tensorflow")
from tensorflow.core.protobuf.debug_event_pb2 import DebugEvent  # noqa: E402
from tensorflow.python.debug.lib.debug_events_reader import DebugDataReader  # noqa: E402

pytestmark = pytest.mark.slow

NONFINITE = ["neg_inf_count", "pos_inf_count", "nan_count"]
FINITE = ["neg_count", "zero_count", "pos_count"]
SUMMARIES = {
    "CURT_HEALTH": [None, "has_nonfinite"],
    "CONCISE_HEALTH": [None, "element_count", *NONFINITE],
    "FULL_HEALTH": [None, None, "dtype", "rank", "element_count", *NONFINITE, *FINITE],
    "SHAPE": [None, "dtype", "rank", "element_count"],
}
MODES = ["NO_TENSOR", *SUMMARIES, "FULL_TENSOR"]
PROGRAM = """
import sys
import tensorflow as tf

for mode in sys.argv[2:]:
    tf.debugging.experimental.enable_dump_debug_info(
        sys.argv[1] + "/" + mode, tensor_debug_mode=mode, circular_buffer_size=-1)
    w = tf.Variable([[1.0, -2.0], [0.0, 4.0]])

    @tf.function
    def step(x):
        y = tf.math.log(x @ w)
        for _ in tf.range(2):
            y = y * tf.cast(tf.cast(x, tf.float16), tf.float32)
        return tf.math.top_k(y, k=1)

    for scale in (1.0, 0.0):
        tf.negative(step(tf.ones([3, 2]) * scale)[0])
    tf.debugging.experimental.disable_dump_debug_info()
"""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oracle")
    (folder / "program.py").write_text(PROGRAM)
    command = [sys.executable, folder / "program.py", folder / "dumps", *MODES]
    subprocess.run(command, check=True, capture_output=True)
    warehouse = Warehouse(folder / "oracle.duckdb")
    warehouse.ingest(folder / "dumps")
    return folder / "dumps", warehouse


class Run:
    def __init__(self, folder, warehouse):
        self.folder, self.warehouse = folder, warehouse

    def events(self, kind):
        found = [
            DebugEvent.FromString(payload)
            for file in self.folder.iterdir()
            for payload in wire.payloads(file.read_bytes())
        ]
        mine = [(e.wall_time, getattr(e, kind)) for e in found if e.WhichOneof("what") == kind]
        assert mine
        return mine

    def rows(self, columns, relation, order="wall_time"):
        run = f"(SELECT run_id FROM runs WHERE name = '{self.folder.name}')"
        sql = f"SELECT {columns} FROM {relation} WHERE run_id = {run} ORDER BY {order}"
        return self.warehouse.sql(sql)

    def stacks(self):
        found = {}
        for stack_id, host, frame in self.rows(
            "stack_id, host_name, frame_id", "stacks", "depth"
        ).tuples():
            found.setdefault(stack_id, (host, []))[1].append(frame)
        return found

    def assert_holds(self, row, proto):
        mode = self.folder.name
        if mode == "NO_TENSOR" or not proto.dtype:
            assert row["dtype"] is row["has_nonfinite"] is row["shape"] is None
            return
        array = tf.make_ndarray(proto)
        if mode == "FULL_TENSOR":
            stored = self.warehouse.tensor(mode, tensor_id=row["tensor_id"])
            assert (stored.dtype, stored.shape) == (array.dtype, array.shape)
            assert stored.tobytes() == array.tobytes()
            assert row["nan_count"] == np.isnan(array).sum()
            return
        for name, value in zip(SUMMARIES[mode], array, strict=False):
            if name:
                assert row[name] == (tf.as_dtype(int(value)).name if name == "dtype" else value)
        if mode == "SHAPE":
            assert row["shape"] == list(array[4 : 4 + row["rank"]])


@pytest.fixture(params=MODES)
def run(request, recorded):
    return Run(recorded[0] / request.param, recorded[1])


def test_metadata_sources_and_frames(run):
    assert run.rows(
        "wall_time, tensorflow_version, file_version, tfdbg_run_id", "file_sets"
    ).tuples() == [
        (time, m.tensorflow_version, m.file_version, m.tfdbg_run_id)
        for time, m in run.events("debug_metadata")
    ]
    assert run.rows("mode, tensorflow_version", "runs", "1").tuples() == [
        (run.folder.name, tf.__version__)
    ]
    sources = run.events("source_file")
    assert run.rows("wall_time, host_name, file_path, lines", "source_files").tuples() == [
        (time, s.host_name, s.file_path, list(s.lines) or None) for time, s in sources
    ]
    expected = []
    for time, frame in run.events("stack_frame_with_id"):
        place = frame.file_line_col
        source = sources[place.file_index][1]
        code = source.lines[place.line - 1].strip() if source.lines else None
        expected.append((time, frame.id, source.file_path, place.line, place.func, code))
    columns = "wall_time, frame_id, file_path, line, func, code"
    assert run.rows(columns, "stack_frames").tuples() == expected


def test_graphs_devices_and_ops(run):
    assert run.rows("wall_time, device_id, device_name", "devices").tuples() == [
        (time, d.device_id, d.device_name) for time, d in run.events("debugged_device")
    ]
    assert run.rows("wall_time, graph_id, graph_name, outer_graph_id", "graphs").tuples() == [
        (time, g.graph_id, g.graph_name or None, g.outer_context_id or None)
        for time, g in run.events("debugged_graph")
    ]
    stacks = run.stacks()
    inputs = run.rows("op_id, input_name", "graph_op_inputs", "position").tuples()
    rows = run.rows("*", "graph_op_creations", "op_id").dicts()
    for row, (time, op) in zip(rows, run.events("graph_op_creation"), strict=True):
        for name in ("op_type", "op_name", "graph_name", "graph_id", "device_name"):
            assert row[name] == (getattr(op, name) or None)
        assert (row["wall_time"], row["num_outputs"]) == (time, op.num_outputs)
        assert row["output_tensor_ids"] == op.output_tensor_ids
        assert [name for op_id, name in inputs if op_id == row["op_id"]] == op.input_names
        location = op.code_location
        assert stacks[row["stack_id"]] == (location.host_name, location.stack_frame_ids)


def test_executions(run):
    stacks = run.stacks()
    inputs = run.rows("execution_id, tf_tensor_id", "execution_inputs", "position").tuples()
    outputs = run.rows("*", "execution_outputs", "position").dicts()
    rows = run.rows("*", "executions", "execution_id").dicts()
    for row, (time, execution) in zip(rows, run.events("execution"), strict=True):
        assert (row["wall_time"], row["op_type"]) == (time, execution.op_type)
        assert (row["graph_id"] or "", row["mode"]) == (execution.graph_id, run.folder.name)
        assert row["num_outputs"] == execution.num_outputs
        assert stacks[row["stack_id"]][1] == execution.code_location.stack_frame_ids
        assert [
            id_ for of, id_ in inputs if of == row["execution_id"]
        ] == execution.input_tensor_ids
        mine = [output for output in outputs if output["execution_id"] == row["execution_id"]]
        assert [output["tf_tensor_id"] for output in mine] == execution.output_tensor_ids
        assert [output["device_id"] for output in mine] == execution.output_tensor_device_ids
        for output, proto in zip(mine, execution.tensor_protos, strict=False):
            run.assert_holds(output, proto)


def test_traces(run):
    rows = run.rows("*", "traces", "tensor_id").dicts()
    for row, (time, trace) in zip(rows, run.events("graph_execution_trace"), strict=True):
        assert (row["wall_time"], row["graph_id"]) == (time, trace.tfdbg_context_id)
        assert (row["op_name"], row["output_slot"]) == (trace.op_name, trace.output_slot)
        assert (row["device_name"], row["mode"]) == (trace.device_name, run.folder.name)
        run.assert_holds(row, trace.tensor_proto)


def test_links_agree_with_tensorflows_reader(run):
    rows = run.rows("*", "(FROM tensors WHERE kind = 'graph')", "tensor_id").dicts()
    with DebugDataReader(str(run.folder)) as reader:
        reader.update()
        for row, trace in zip(rows, reader.graph_execution_traces(), strict=True):
            op = reader.graph_by_id(trace.graph_id).get_op_creation_digest(trace.op_name)
            _, stack = reader.read_graph_op_creation_stack_trace(op)
            lines = [line for path, line, _ in stack if path.endswith("program.py")]
            assert (row["op_type"], row["line"]) == (trace.op_type, lines[-1])
