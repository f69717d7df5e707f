"""The oneofs, fields and modes that the format declares and TensorFlow never writes."""

import math

import numpy as np
import pytest

from tests import wire

pytest.importorskip("tensorflow")
from tensorflow import make_ndarray, make_tensor_proto
from tensorflow.core.protobuf.debug_event_pb2 import DebugEvent

pytestmark = pytest.mark.slow

METADATA = [DebugEvent(wall_time=1.0, debug_metadata={"tfdbg_run_id": "abcd"})]


def trace(mode, tensor, name="op", step=0):
    proto = tensor if isinstance(tensor, dict) else make_tensor_proto(np.array(tensor))
    body = {"tfdbg_context_id": "g", "op_name": name, "tensor_debug_mode": mode}
    return DebugEvent(
        wall_time=2.0, step=step, graph_execution_trace={**body, "tensor_proto": proto}
    )


@pytest.fixture
def ask(warehouse, tmp_path):
    def ingest_and_ask(sql, **events):
        if events:
            warehouse.ingest(wire.write_set(tmp_path / "dump", metadata=METADATA, **events))
        return warehouse.sql(sql).tuples()

    return ingest_and_ask


def test_graph_defs_bare_ids_columns_and_unknown_events(ask):
    graph = {
        "graph_id": "g",
        "instrumented_ops": ["a", "b"],
        "original_graph_def": b"\x00one",
        "instrumented_graph_def": b"\xfftwo",
    }
    unknown = DebugEvent(wall_time=5.0).SerializeToString() + b"\xfa\x01\x02hi"
    frame = {"id": "f", "file_line_col": {"file_index": 0, "line": 1, "col": 4, "code": "x = 1"}}
    assert ask(
        "SELECT instrumented_ops, original_graph_def, instrumented_graph_def, event_step "
        "FROM graphs",
        graphs=[
            DebugEvent(step=3, debugged_graph=graph),
            DebugEvent(wall_time=4.0, graph_id="g"),
            DebugEvent(
                graph_op_creation={"graph_id": "g", "op_name": "a", "device_name": "/gpu:1"}
            ),
            unknown,
            b"\xff",
        ],
        source_files=[DebugEvent(source_file={"file_path": "/a.py"})],
        stack_frames=[DebugEvent(stack_frame_with_id=frame)],
    ) == [(["a", "b"], b"\x00one", b"\xfftwo", 3)]
    assert ask("SELECT wall_time, graph_id FROM graph_id_events") == [(4.0, "g")]
    assert ask("SELECT device_name FROM graph_op_creations") == [("/gpu:1",)]
    assert ask("SELECT file_path, col, code FROM stack_frames") == [("/a.py", 4, "x = 1")]
    assert ask("SELECT payload FROM unknown_events ORDER BY 1") == [(unknown,), (b"\xff",)]


def test_full_numerics(ask):
    summary = [9, -1, 1, 2, 6, 1, 0, 2, 1, 0, 2, -1.5, 4, 0.5, 2.25, 2, 3, 0, 0, 0, 0]
    all_nan = [9, -1, 1, 0, 1, 0, 0, 1, 0, 0, 0, *[math.nan] * 4, *[0] * 6]
    rows = ask(
        "SELECT dtype, shape, nan_count, neg_inf_count, min_value, max_value, mean, variance, "
        "value::VARCHAR FROM tensors ORDER BY tensor_id",
        graph_execution_traces=[trace(6, np.float32(summary)), trace(6, all_nan)],
    )
    assert rows == [
        ("float32", [2, 3], 2, 1, -1.5, 4, 0.5, 2.25, None),
        ("float32", [], 1, 0, None, None, None, None, "nan"),
    ]


def test_three_slots_tell_none_from_an_unknown_number(ask):
    assert ask(
        "SELECT has_nonfinite, neg_inf_count, pos_inf_count, nan_count FROM tensors "
        "ORDER BY tensor_id",
        graph_execution_traces=[trace(8, [0.0, 0, 0]), trace(8, [-math.inf, 0, math.nan])],
    ) == [(False, 0, 0, 0), (True, None, 0, None)]


@pytest.mark.parametrize(
    ("mode", "values"), [(0, [1.0]), (6, [1.0] * 15), (2, [1, 0.5]), (42, [2.0])]
)
def test_a_tensor_of_unknown_layout_is_kept_raw(ask, mode, values):
    event = trace(mode, values)
    [(health, raw)] = ask(
        "SELECT has_nonfinite, tensor_proto FROM tensors "
        "JOIN raw_tensors USING (run_id, tensor_id)",
        graph_execution_traces=[event],
    )
    proto = event.graph_execution_trace.tensor_proto
    assert health is None
    assert np.array_equal(make_ndarray(type(proto).FromString(raw)), values)


def test_a_short_typed_field_repeats_and_ref_types_are_read(ask):
    filled = {"dtype": 1, "tensor_shape": {"dim": [{"size": 1000}]}, "float_val": [1, 2]}
    zeros = {"dtype": 103, "tensor_shape": {"dim": [{"size": 2}]}}
    assert ask(
        "SELECT dtype, elements[:3], len(elements) FROM tensor_values ORDER BY tensor_id",
        graph_execution_traces=[trace(7, filled), trace(7, zeros)],
    ) == [("float32", [1, 2, 2], 1000), ("int32_ref", [0, 0], 2)]


def test_the_events_own_steps_hold_once_any_has_one(ask):
    assert ask(
        "SELECT step, iteration, step_source FROM tensors ORDER BY tensor_id",
        graph_execution_traces=[trace(2, [1.0, 0], step=step) for step in (0, 0, 10, 20)],
    ) == [(0, 0, "recorded"), (0, 1, "recorded"), (10, 0, "recorded"), (20, 0, "recorded")]


def test_events_count_in_whichever_file_they_stand(ask):
    op = DebugEvent(graph_op_creation={"graph_id": "g", "op_name": "op", "op_type": "Log"})
    assert ask(
        "SELECT op_type, has_nonfinite FROM tensors ORDER BY 2",
        graphs=[trace(2, [1.0, 0])],
        graph_execution_traces=[trace(2, [1.0, 1], name="op"), op],
    ) == [("Log", False), ("Log", True)]
