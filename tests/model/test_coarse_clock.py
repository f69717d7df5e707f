"""Dumps with their times rounded to the tick of Windows, against the same dumps as recorded."""

import math
import struct

import pytest

from tests import scenarios, wire
from tfdbg_sql import Warehouse
from tfdbg_sql.report.json import plain

TICK = 1 / 64
TRACES = ".graph_execution_traces"
# Their records tell every call from the next.
SURE = [
    *("log_of_zero", "retrace", "nan_in_while", "nan_in_shared_function", "outer_tape", "threads"),
    *("two_phase_apply", "gan_outlier", "ragged_schedule", "bad_validation_keras2", "misaligned"),
    *("scaled_fit_healthy_keras2", "unbuffered_sigkill", "tf21_full_tensor", "eager_mixed"),
    *("bad_input_map", "recurrent_lstm"),
]
# An evicted start, and calls that hold nothing but a loop.
UNSURE = ["ring_late", "sampling_healthy", "keras3_fit_steps_per_execution"]


def rounded(payload):
    assert payload[0] == 0x09  # The wall time comes first.
    (time,) = struct.unpack_from("<d", payload, 1)
    return payload[:1] + struct.pack("<d", math.floor(time / TICK) * TICK) + payload[9:]


def coarse_copy(dump, folder, fine=()):
    for path in filter(lambda path: path.is_file(), dump.rglob("*")):
        data = path.read_bytes()
        if path.suffix not in fine:
            whole = b"".join(wire.record(rounded(payload)) for payload in wire.payloads(data))
            data = whole + data[len(whole) :]
        copy = folder / path.relative_to(dump)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)
    return folder


def places(warehouse, run):
    return warehouse.sql(
        "SELECT tensor_id, execution_id, step, iteration, step_source, file_path, line "
        "FROM tensors WHERE run = $run ORDER BY tensor_id",
        {"run": run},
    ).tuples()


def warnings(warehouse):
    return warehouse.sql("FROM ingest_problems WHERE kind = 'unsure_steps'").tuples()


@pytest.mark.slow
@pytest.mark.parametrize("name", SURE)
def test_every_tensor_keeps_its_place(dumps, warehouse_of, warehouse, tmp_path, name):
    warehouse.ingest(coarse_copy(dumps / name, tmp_path / name), name=name)

    assert places(warehouse, name) == places(warehouse_of(name), name)
    assert name == "threads" or not warnings(warehouse)  # Calls of two threads overlap.


@pytest.mark.parametrize("name", ["nan_in_while", "outer_tape", "gan_outlier", "recurrent_lstm"])
def test_explain_keeps_its_answer(dumps, warehouse, tmp_path, name):
    warehouse.ingest(coarse_copy(dumps / name, tmp_path / name), name=name)

    [case] = (case for case in scenarios.cases("explain") if case["dump"] == name)
    assert scenarios.is_right(case, plain(warehouse.explain(name)))


def test_traces_may_have_a_finer_clock_than_executions(dumps, warehouse_of, warehouse, tmp_path):
    warehouse.ingest(coarse_copy(dumps / "log_of_zero", tmp_path / "dump", [TRACES]), name="run")

    assert places(warehouse, "run") == places(warehouse_of("log_of_zero"), "log_of_zero")


@pytest.mark.parametrize("name", UNSURE)
def test_steps_that_cannot_be_told_are_called_unsure(dumps, warehouse, tmp_path, name):
    warehouse.ingest(coarse_copy(dumps / name, tmp_path / name), name=name)

    assert warnings(warehouse)
    kinds = [finding["kind"] for finding in warehouse.doctor(name)["findings"]]
    assert "unsure_steps" in kinds
    assert "missing_files" not in kinds
    assert any("unsure" in caveat for caveat in warehouse.explain(name).caveats)
    assert any("unsure" in caveat for caveat in warehouse.query_caveats("op_counts", run=name))
    assert any("unsure" in caveat for caveat in warehouse.diff(name, name).caveats)
    assert not any("unsure" in finding["message"] for finding in warehouse.check(name))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["nan_in_while", "sampling_healthy"])
def test_the_answer_is_the_same_however_the_traces_arrive(dumps, warehouse, tmp_path, name):
    dump = coarse_copy(dumps / name, tmp_path / name)
    warehouse.ingest(dump, name=name)
    [file] = dump.glob(f"*{TRACES}")
    data, in_parts = file.read_bytes(), Warehouse(tmp_path / "parts.duckdb")
    for size in (len(data) // 3, len(data) * 2 // 3, len(data)):
        file.write_bytes(data[:size])
        in_parts.ingest(dump, name=name)

    assert places(in_parts, name) == places(warehouse, name)
    assert warnings(in_parts) == warnings(warehouse)
