"""However a dump grew between ingests, the warehouse ends the same."""

import random
import shutil

import pytest

from tests.reliability.rows import differences, digest, problems, scalar
from tests.reliability.trials import contents, damaged, file_of, split_trial, write

pytestmark = pytest.mark.slow

KINDS_OF_DUMP = [
    "log_of_zero",
    "log_of_zero_full_tensor",
    "eager_epochs",
    "loop_v1",
    "multi_host",
    "threads",
]


@pytest.mark.parametrize("name", KINDS_OF_DUMP)
def test_any_split_gives_the_same_rows(warehouses, dumps, tmp_path, name):
    files, expected = contents(dumps / name), warehouses.digest_of(dumps / name)
    assert split_trial(warehouses, files, expected, tmp_path / "live", random.Random(name)) == {}


def test_any_split_of_a_damaged_dump_gives_the_same_rows(warehouses, dump, tmp_path):
    chance = random.Random(1)
    files = {name: damaged(data, chance)[0] for name, data in contents(dump).items()}
    expected = warehouses.digest_of(write(dump, files))
    assert expected["problems"][0] >= 6
    assert split_trial(warehouses, files, expected, tmp_path / "live", chance) == {}


def test_a_running_program_and_then_its_finished_dump(warehouses, empty, dumps):
    [midway] = empty.ingest(dumps / "live_midrun").runs
    assert {"torn_tail", "missing_op"} <= midway.losses.keys()
    [finished] = empty.ingest(dumps / "live_finished").runs
    assert (finished.change, finished.losses) == ("updated", {})
    assert differences(digest(empty), warehouses.digest_of(dumps / "live_finished")) == {}
    assert empty.ingest(dumps / "live_midrun").runs[0].change == "unchanged"


def test_sets_join_one_run_when_their_metadata_arrives(warehouses, empty, dumps, tmp_path):
    files, folder = contents(dumps / "multi_host"), tmp_path / "cluster"
    without = {name: b"" if name.suffix == ".metadata" else data for name, data in files.items()}
    assert len(empty.ingest(write(folder, without)).runs) == 3
    empty.tag("cluster-3", {"kept": "yes"})
    [run] = empty.ingest(write(folder, files)).runs
    assert (run.name, empty.tag("cluster")) == ("cluster", {"kept": "yes"})
    empty.tag("cluster", remove=["kept"])
    assert differences(digest(empty), warehouses.digest_of(folder)) == {}


def test_sets_of_which_only_a_few_bytes_are_written_are_not_taken_for_one(empty, dumps, tmp_path):
    for name in ("log_of_zero", "log_of_zero_fixed"):
        write(tmp_path / name, {n: data[:12] for n, data in contents(dumps / name).items()})
    assert len(empty.ingest(tmp_path).runs) == 2


def test_a_file_that_shrank_is_not_mixed_with_its_earlier_self(empty, dump, whole):
    traces = file_of(dump, "graph_execution_traces")
    data = traces.read_bytes()
    empty.ingest(dump)
    traces.write_bytes(data[:1000])
    empty.ingest(dump)
    assert problems(empty) == [("graph_execution_traces", len(data), "file_shrank")]
    traces.write_bytes(data)
    empty.ingest(dump)
    assert differences(digest(empty), whole) == {}


def test_a_replaced_file_is_not_mixed_with_its_earlier_self(empty, dump, dumps, whole):
    traces = file_of(dump, "graph_execution_traces")
    size = traces.stat().st_size
    empty.ingest(dump)
    shutil.copy(file_of(dumps / "nan_in_while", "graph_execution_traces"), traces)
    assert traces.stat().st_size > size
    empty.ingest(dump)
    assert problems(empty) == [("graph_execution_traces", size, "file_replaced")]
    assert digest(empty)["traces"] == whole["traces"]


def test_a_new_dump_under_the_old_names_is_a_new_run(empty, dump, dumps):
    empty.ingest(dump)
    before = digest(empty, "log_of_zero")
    for path in dump.iterdir():
        shutil.copy(file_of(dumps / "threads", path.suffix[1:]), path)
    [run] = empty.ingest(dump).runs
    assert (run.name, run.change) == ("log_of_zero-2", "new")
    assert digest(empty, "log_of_zero") == before
    assert scalar(empty, "SELECT count(*) FROM runs") == 2
