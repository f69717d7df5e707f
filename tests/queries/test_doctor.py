"""What doctor says of dumps that were recorded badly on purpose."""

import shutil

import pytest

from tests import commands, wire
from tfdbg_sql.dump.messages import DebugEvent

pytestmark = pytest.mark.slow


def kinds(warehouse, run):
    return [row["kind"] for row in warehouse.query("doctor", run=run).dicts()]


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("log_of_zero", []),
        ("mlp_deep_sigmoid", []),  # Has exactly 1,000 traces, and lost none.
        ("multi_host", []),
        ("saved_instrumented", []),
        ("ring_flush", ["evicted"]),
        ("gate_buffered_eager", ["evicted", "eager_only"]),
        ("ring_sigkill", ["empty", "killed"]),
        ("unbuffered_sigkill", ["killed"]),
        ("late_enable", ["late_start"]),
        ("jit_function", ["xla"]),
        ("keras2_fit_jit", ["xla"]),
        ("eager_layers", ["eager_only"]),
        ("log_of_zero_no_tensor", ["no_health"]),
        ("outer_tape", ["untraced_function"]),
        ("checkpoint_savedmodel", ["untraced_function"]),
        ("multi_host_collide", ["workers_missing"]),
        ("multi_host_ring", ["empty", "workers_missing"]),
        ("misaligned_int32", ["op_filter"]),
    ],
)
def test_findings(warehouse_of, run, expected):
    assert kinds(warehouse_of(run), run) == expected


def lose_the_graphs(dump):
    next(dump.glob("*.graphs")).unlink()


def flip_a_byte(dump):
    path = next(dump.glob("*.graph_execution_traces"))
    data = bytearray(path.read_bytes())
    data[20] ^= 0xFF
    path.write_bytes(data)


def drop_the_text(dump):
    path = next(dump.glob("*.source_files"))
    events = [DebugEvent.FromString(payload) for payload in wire.payloads(path.read_bytes())]
    for event in events:
        del event.source_file.lines[:]
    path.write_bytes(b"".join(wire.record(event.SerializeToString()) for event in events))


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (lose_the_graphs, "missing_files"),
        (flip_a_byte, "damaged"),
        (drop_the_text, "no_source_text"),
    ],
)
def test_spoiled_files(warehouse, dumps, tmp_path, spoil, kind):
    spoil(shutil.copytree(dumps / "log_of_zero", tmp_path / "dump"))
    warehouse.ingest(tmp_path / "dump")
    assert kinds(warehouse, "dump") == [kind]


@pytest.mark.parametrize(
    ("key", "kind"), [(b"failed", "recorder_failed"), (b"stopped_at_harm", "stopped_at_harm")]
)
def test_a_recording_that_ended_early_is_not_clean(warehouse, dumps, tmp_path, key, kind):
    copy = shutil.copytree(dumps / "log_of_zero_fixed", tmp_path / "dump")
    note = DebugEvent(annotation={"kind": b"recorder", "key": key, "value": b"the {} cause"})
    with next(copy.glob("*.graphs")).open("ab") as graphs:
        graphs.write(wire.record(note.SerializeToString()))
    warehouse.ingest(copy)
    assert kinds(warehouse, "dump") == [kind]
    report = warehouse.explain("dump")
    assert report.verdict == "unknown"
    assert "the {} cause" in report.caveats[0]
    assert "the {} cause" in warehouse.diff("dump", "dump").caveats[-1]
    assert not warehouse.check("dump").passed


def test_no_user_code_and_a_partial_ingest(warehouse, dumps):
    warehouse.ingest(dumps / "log_of_zero", library_code="/project/")
    warehouse.sql("UPDATE internal.runs SET status = 'partial'", write=True)
    assert kinds(warehouse, "log_of_zero") == ["partial_ingest", "no_user_code"]


@pytest.mark.parametrize(
    ("run", "answers"),
    [
        ("log_of_zero_full_tensor", "yes yes yes yes yes yes"),
        ("log_of_zero_curt", "yes yes no no no no"),
        ("broadcast", "yes no no yes no no"),
        ("ring_flush", "partly partly partly no no no"),
        ("ring_sigkill", "no no no no no no"),
    ],
)
def test_answerable(warehouse_of, run, answers):
    rows = warehouse_of(run).query("answerable", run=run).dicts()
    assert [row["answer"] for row in rows] == answers.split()
    assert all((row["remedy"] is not None) == (row["answer"] == "no") for row in rows)


def test_the_command(warehouse_of):
    warehouse = warehouse_of("ring_flush")
    report = commands.answer(warehouse, "doctor", "ring_flush")
    assert (report["run"], report["mode"]) == ("ring_flush", "FULL_HEALTH")
    assert [finding["kind"] for finding in report["findings"]] == ["evicted"]
    text = commands.run(warehouse, "doctor", "ring_flush").stdout
    assert "circular_buffer_size=-1" in text
    assert "It cannot tell you\n  What shape a tensor had" in text
