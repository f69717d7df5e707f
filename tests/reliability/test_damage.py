"""Damage costs only what it hit, and is told."""

import random
import shutil
import struct

import pytest

from tests import commands, wire
from tests.reliability.rows import differences, digest, problems, scalar
from tests.reliability.trials import contents, damage_trial, file_of, record_starts
from tfdbg_sql import IngestError
from tfdbg_sql.ingest import registry

pytestmark = pytest.mark.slow

TRACES = "graph_execution_traces"
FRAMES = "SELECT frame_id, file_path FROM stack_frames"


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(("within", "kind"), [(40, "bad_payload"), (0, "bad_length")])
def test_a_flipped_bit_costs_one_record(empty, dump, whole, within, kind):
    traces = file_of(dump, TRACES)
    start = record_starts(traces.read_bytes())[100]
    flip(traces, start + within)
    [run] = empty.ingest(dump).runs
    assert (run.trace_count, run.losses) == (whole["traces"][0] - 1, {kind: 1})
    assert problems(empty) == [(TRACES, start, kind)]
    with pytest.warns(UserWarning, match="damaged"):
        empty.query("nan_by_op_type")
    assert kind in commands.refusal(empty, "ingest", dump, "--strict")


def test_bytes_cut_from_a_record_do_not_cost_the_next(empty, dump, whole):
    traces = file_of(dump, TRACES)
    data = traces.read_bytes()
    start = record_starts(data)[100]
    traces.write_bytes(data[: start + 30] + data[start + 60 :])
    assert empty.ingest(dump).runs[0].trace_count == whole["traces"][0] - 1
    assert [offset for _, offset, _ in problems(empty)] == [start]


def test_a_length_that_no_record_can_have_hides_nothing_behind_it(empty, dump, whole):
    traces, length = file_of(dump, TRACES), struct.pack("<Q", 1 << 60)
    traces.write_bytes(length + wire.masked(length) + traces.read_bytes())
    assert empty.ingest(dump).runs[0].trace_count == whole["traces"][0]
    assert problems(empty) == [(TRACES, 0, "record_too_large")]


@pytest.mark.parametrize("seed", [0, 2, 5])
def test_random_damage_costs_only_the_records_hit(warehouses, dump, tmp_path, seed):
    damage_trial(warehouses, contents(dump), tmp_path / "damaged", random.Random(seed))


@pytest.mark.parametrize(
    ("name", "lost", "how"),
    [
        ("several_files", 0, "flipped"),
        ("several_files", 3, "flipped"),
        ("several_files", 3, "cut out"),
        ("threads", 2, "flipped"),
    ],
)
def test_a_lost_source_record_moves_no_frame(empty, warehouse_of, dumps, tmp_path, name, lost, how):
    dump = shutil.copytree(dumps / name, tmp_path / name)
    sources = file_of(dump, "source_files")
    data = sources.read_bytes()
    start, end = record_starts(data)[lost : lost + 2]
    if how == "flipped":
        flip(sources, start + 20)
    else:
        sources.write_bytes(data[:start] + data[end:])
    empty.ingest(dump)
    in_run = f"{FRAMES} JOIN runs USING (run_id) WHERE name = '{name}'"
    right, found = dict(warehouse_of(name).sql(in_run).tuples()), dict(empty.sql(FRAMES).tuples())
    changed = {frame for frame in right if found[frame] != right[frame]}
    assert {found[frame] for frame in changed} == {None}
    assert len({right[frame] for frame in changed}) == 1
    assert ("source_files", 0, "missing_source_file") in problems(empty, "warning")


def test_a_bug_on_one_dump_does_not_stop_the_others(empty, dump, dumps, whole, monkeypatch):
    describe = registry.update_run_row

    def fail_on_threads(run, path, status):
        if path.endswith("threads"):
            raise ZeroDivisionError("by zero")
        describe(run, path, status)

    monkeypatch.setattr(registry, "update_run_row", fail_on_threads)
    with pytest.raises(IngestError, match=r"threads \(ZeroDivisionError") as caught:
        empty.ingest(dumps / "threads", dump)
    assert [run.name for run in caught.value.report.runs] == ["log_of_zero"]
    assert differences(digest(empty), whole) == {}


@pytest.mark.parametrize("refused", ["os.scandir", "io.open"])
def test_an_unreadable_dump_does_not_stop_the_tree(empty, dump, dumps, monkeypatch, refused):
    """The refusal is staged, since file modes do not stop root."""
    shutil.copytree(dumps / "threads", dump.parent / "a" / "private")
    module, _, name = refused.partition(".")
    real = getattr(__import__(module), name)

    def refuse(path, *arguments, **options):
        if "/a/private" in str(path):
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(refused, refuse)
    line = commands.refusal(empty, "ingest", dump.parent)
    assert "private" in line and "Permission denied" in line
    assert scalar(empty, "SELECT name FROM runs") == "log_of_zero"
