"""Past each limit there is a problem row, and below it large things fit."""

import io

import numpy as np
import pytest

from tests import wire
from tests.reliability.rows import problems, scalar
from tests.reliability.trials import file_of, record_starts
from tfdbg_sql import Warehouse
from tfdbg_sql.dump import framing
from tfdbg_sql.dump.messages import DebugEvent
from tfdbg_sql.model.graphs import MAX_NESTING
from tfdbg_sql.store import memory, positions

pytestmark = pytest.mark.slow

TRACES = "graph_execution_traces"


def trace(name, shape, **values):
    tensor = {"dtype": 1, "tensor_shape": {"dim": [{"size": size} for size in shape]}, **values}
    body = {"op_name": name.encode(), "tensor_debug_mode": 7, "tensor_proto": tensor}
    return DebugEvent(wall_time=1, graph_execution_trace=body)


def test_a_record_over_the_limit_is_stepped_over(empty, tmp_path, monkeypatch):
    monkeypatch.setattr(framing, "MAX_RECORD_BYTES", framing.CHUNK_BYTES)
    events = [bytes(framing.CHUNK_BYTES + 1), trace("after", [1], tensor_content=bytes(4))]
    empty.ingest(wire.write_set(tmp_path / "run", graph_execution_traces=events))
    assert problems(empty) == [(TRACES, 0, "record_too_large")]
    assert scalar(empty, "SELECT op_name FROM tensors") == "after"


def test_tiny_records_come_a_bounded_number_at_a_time():
    data = wire.record(b"") * 120_000
    counts = [len(chunk.starts) for chunk in framing.read_chunks(io.BytesIO(data), 0, len(data))]
    assert counts == [100_000, 20_000]


def test_a_few_bytes_cannot_declare_a_huge_tensor(empty, tmp_path):
    events = [
        trace("filled", [1 << 40], float_val=[0]),
        trace("empty", [0, 1 << 62, 1 << 62]),
        trace("many digits", [1 << 62] * 254, tensor_content=bytes(4)),
        trace("modest", [1000], float_val=[0]),
    ]
    empty.ingest(wire.write_set(tmp_path / "run", graph_execution_traces=events))
    assert [kind for *_, kind in problems(empty)] == ["tensor_too_large"] * 3
    assert empty.tensor("run", "modest").shape == (1000,)


def test_graphs_nested_too_deep_or_in_a_circle(empty, tmp_path):
    def graph(name, outer):
        return DebugEvent(debugged_graph={"graph_id": name, "outer_context_id": outer})

    chain = [graph(b"%d" % (depth + 1), b"%d" % depth) for depth in range(MAX_NESTING + 5)]
    for name, graphs in {"deep": chain, "circle": [graph(b"a", b"b"), graph(b"b", b"a")]}.items():
        [run] = empty.ingest(wire.write_set(tmp_path / name, graphs=graphs)).runs
        assert "nesting_too_deep" in run.losses


def test_a_file_over_the_limit_says_so(empty, dump, monkeypatch):
    starts = record_starts(file_of(dump, TRACES).read_bytes())
    monkeypatch.setattr(positions, "MAX_FILE_BYTES", starts[200] + 5)
    assert empty.ingest(dump).runs[0].trace_count == 200
    assert (TRACES, starts[200], "file_too_large") in problems(empty)


def test_a_file_over_the_limit_is_named_before_anything_is_read(tmp_path, dump, monkeypatch):
    file, heard = file_of(dump, TRACES), []
    monkeypatch.setattr(positions, "MAX_FILE_BYTES", file.stat().st_size - 1)
    warehouse = Warehouse(tmp_path / "told.duckdb", notify=heard.append)
    warehouse.ingest(dump, progress=lambda done, _: heard.append(done))
    first_read = next(at for at, each in enumerate(heard) if isinstance(each, int))
    assert any(f"{file.name} has {file.stat().st_size:,} bytes" in e for e in heard[:first_read])


@pytest.mark.parametrize(("megabytes", "count"), [(1, 280), (100, 2)])
def test_values_larger_than_the_writers_memory(empty, tmp_path, megabytes, count):
    """One by one, or together."""
    values = np.arange(megabytes << 18, dtype=np.float32)
    events = (
        trace(f"op{i}", values.shape, tensor_content=(values + i).tobytes()) for i in range(count)
    )
    folder = wire.write_set(tmp_path / "run", graph_execution_traces=events)
    assert (megabytes << 20) * (count + 1) > memory.WRITER_BYTES
    empty.ingest(folder)
    file_of(folder, TRACES).unlink()
    assert np.array_equal(empty.tensor("run", "op1"), values + 1)
    assert scalar(empty, "SELECT count(*) FROM tensor_blobs") == count
