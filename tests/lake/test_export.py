"""Runs go from a warehouse into a lake, and from there into another warehouse."""

import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import commands
from tests.lake.contents import changes, contents, files, names, one_revision_each
from tests.reliability.s3 import s3_server
from tfdbg_sql import IngestError, TfdbgSqlError, Warehouse
from tfdbg_sql.store.lake import layout, storage


@pytest.fixture
def growing(tmp_path, dumps):
    """A dump cut short, and what makes it whole."""
    dump = shutil.copytree(dumps / "towers", tmp_path / "towers")
    [traces] = dump.glob("*.graph_execution_traces")
    whole = traces.read_bytes()
    traces.write_bytes(whole[: len(whole) // 2])
    return dump, lambda: traces.write_bytes(whole)


def test_a_repeated_export_writes_nothing(warehouse, lake, dumps):
    warehouse.ingest(dumps / "sweep_1", dumps / "sweep_2")
    first = commands.answer(warehouse, "export", lake.path, "sweep_1")
    assert [(run["name"], run["change"]) for run in first["runs"]] == [("sweep_1", "new")]
    assert changes(warehouse.export(lake.path)) == {"sweep_1": "unchanged", "sweep_2": "new"}
    before = files(lake)
    assert set(changes(warehouse.export(lake.path)).values()) == {"unchanged"}
    assert files(lake) == before

    warehouse.tag("sweep_1", {"seed": "1"})
    assert changes(warehouse.export(lake.path))["sweep_1"] == "updated"
    assert lake.tag("sweep_1") == {"seed": "1"}

    lake.lake_rm("sweep_1")
    assert names(lake) == ["sweep_2"]
    assert one_revision_each(lake)
    warehouse.ingest(dumps / "sweep_1", name="again")
    assert changes(warehouse.export(lake.path))["again"] == "new"


@pytest.mark.slow
def test_a_grown_run_replaces_its_earlier_self_and_never_the_reverse(
    warehouse, lake, growing, tmp_path
):
    dump, grow = growing
    early, colleague = Warehouse(tmp_path / "early.duckdb"), Warehouse(tmp_path / "other.duckdb")
    early.ingest(dump)
    early.export(lake.path)
    colleague.ingest(lake.path, name="mine", tags={"owner": "me"})
    grow()
    warehouse.ingest(dump)

    assert changes(warehouse.export(lake.path)) == {"towers": "updated"}
    assert changes(early.export(lake.path)) == {"towers": "unchanged"}
    assert contents(lake) == contents(warehouse)
    assert one_revision_each(lake)

    assert changes(colleague.ingest(lake.path)) == {"mine": "updated"}
    assert colleague.tag("mine") == {"owner": "me"}
    assert colleague.sql("SELECT count(*) FROM traces").tuples() == [(336,)]


@pytest.mark.slow
def test_a_run_sent_to_a_colleague_is_the_same_run(warehouse, lake, dumps, tmp_path):
    sent = [dumps / name for name in ("sweep_1", "sweep_2", "multi_host_ring")]
    warehouse.ingest(*sent)
    warehouse.export(lake.path)
    colleague = Warehouse(tmp_path / "colleague.duckdb")
    colleague.ingest(sent[0])

    report = colleague.ingest(lake.path)
    assert changes(report) == {"sweep_1": "unchanged", "sweep_2": "new", "multi_host_ring": "new"}
    assert {run.change for run in colleague.ingest(lake.path, *sent).runs} == {"unchanged"}
    assert contents(colleague) == contents(warehouse)
    texts = "SELECT text_id FROM internal.source_texts ORDER BY 1"
    assert colleague.sql(texts).tuples() == warehouse.sql(texts).tuples() != []


@pytest.mark.slow
def test_copies_that_each_have_more_are_left_alone(warehouse, lake, dumps, tmp_path):
    first, second, third = sorted((dumps / "multi_host").glob("*.metadata"))
    warehouse.ingest(first, second)
    warehouse.export(lake.path)
    other = Warehouse(tmp_path / "other.duckdb")
    other.ingest(first, third)
    before = contents(other), files(lake)
    with pytest.raises(IngestError, match="each hold records"):
        other.export(lake.path)
    with pytest.raises(IngestError, match="each hold records"):
        other.ingest(lake.path)
    assert (contents(other), files(lake)) == before


@pytest.mark.slow
def test_rival_writers_get_distinct_ids_and_names(lake, dumps, tmp_path, monkeypatch):
    digest = layout._digest  # Make every run want the same id.
    monkeypatch.setattr(layout, "_digest", lambda text: "0" if text[0] == "(" else digest(text))
    rivals = [Warehouse(tmp_path / f"{number}.duckdb") for number in range(4)]
    for rival, dump in zip(rivals, ("sweep_1", "sweep_2", "sweep_3", "sweep_3"), strict=True):
        rival.ingest(dumps / dump, name="run")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rival: rival.export(lake.path), rivals))
    assert names(lake) == ["run", "run-2", "run-3"]
    counts = lake.sql("SELECT run_id, count(*) FROM traces GROUP BY 1 ORDER BY 1").tuples()
    assert counts == [(1, 200), (2, 200), (3, 200)]
    assert one_revision_each(lake)


@pytest.mark.slow
@pytest.mark.parametrize("last_act", ["put", "remove"])
def test_a_writer_that_dies_leaves_a_whole_run(warehouse, lake, growing, monkeypatch, last_act):
    dump, grow = growing
    warehouse.ingest(dump)
    warehouse.export(lake.path)
    early = contents(lake)
    grow()
    warehouse.ingest(dump)
    acts, real = itertools.count(), getattr(storage.Disk, last_act)

    def dying(*arguments):
        if next(acts) >= 9:
            monkeypatch.setattr(storage.Disk, "remove", dying)  # The dead do not tidy up.
            raise TfdbgSqlError("dead")
        real(*arguments)

    monkeypatch.setattr(storage.Disk, last_act, dying)
    with pytest.raises(TfdbgSqlError, match="dead"):
        warehouse.export(lake.path)
    monkeypatch.undo()
    assert not one_revision_each(lake)
    assert contents(lake) == (early if last_act == "put" else contents(warehouse))

    warehouse.export(lake.path)
    assert contents(lake) == contents(warehouse)
    assert one_revision_each(lake)


def die(*_):
    raise TfdbgSqlError("dead")


@pytest.mark.slow
@pytest.mark.parametrize("by_id", [False, True])
def test_a_removal_that_dies_is_finished_by_the_same_command(
    warehouse_of, lake, monkeypatch, by_id
):
    [run] = warehouse_of("sweep_1").export(lake.path, "sweep_1").runs
    given, acts = f"run_id={run.run_id}" if by_id else run.name, itertools.count()
    real = storage.Disk.remove
    with monkeypatch.context() as patch, pytest.raises(TfdbgSqlError, match="dead"):
        patch.setattr(storage.Disk, "remove", lambda *a: (real if next(acts) < 9 else die)(*a))
        lake.lake_rm(given)
    assert names(lake) == []
    lake.lake_rm(given)
    assert list(lake.path.glob("**/run_id=*/*")) == []
    with pytest.raises(TfdbgSqlError, match="no run"):
        lake.lake_rm(given)


@pytest.mark.slow
def test_a_run_whose_writer_died_after_the_commit_is_missed_when_lost(
    warehouse_of, lake, monkeypatch
):
    warehouse = warehouse_of("sweep_1")
    with monkeypatch.context() as patch, pytest.raises(TfdbgSqlError, match="dead"):
        patch.setattr(layout.Lake, "mark_present", die)
        warehouse.export(lake.path, "sweep_1")
    assert changes(warehouse.export(lake.path, "sweep_1")) == {"sweep_1": "unchanged"}
    [file] = lake.path.glob("runs/*/*")
    file.unlink()
    with pytest.raises(TfdbgSqlError, match=f"{file.name} is missing"):
        lake.runs()


@pytest.mark.slow
def test_a_run_that_is_removed_as_its_writer_ends_is_not_missed(warehouse_of, lake, monkeypatch):
    real = layout.Lake.mark_present

    def overtaken(self, run_id):
        lake.lake_rm("sweep_1")
        real(self, run_id)

    monkeypatch.setattr(layout.Lake, "mark_present", overtaken)
    warehouse_of("sweep_1").export(lake.path, "sweep_1")
    assert names(lake) == []


@pytest.mark.slow
def test_a_run_that_is_replaced_while_the_lake_opens(warehouse, lake, dumps, monkeypatch):
    warehouse.ingest(dumps / "sweep_1")
    warehouse.export(lake.path)
    listing = layout.Lake.committed

    def overtaken(self):
        monkeypatch.undo()
        revisions = listing(self)
        warehouse.tag("sweep_1", {"a": "b"})
        warehouse.export(lake.path)
        return revisions

    monkeypatch.setattr(layout.Lake, "committed", overtaken)
    assert lake.tag("sweep_1") == {"a": "b"}


def test_only_a_new_or_empty_folder_becomes_a_lake(warehouse_of, tmp_path):
    warehouse = warehouse_of("sweep_1")
    (tmp_path / "notes.txt").write_text("mine")
    assert "holds other files" in commands.refusal(warehouse, "export", tmp_path)
    assert "notes.txt" in commands.refusal(warehouse, "export", tmp_path / "notes.txt")
    assert "no run is named" in commands.refusal(warehouse, "export", tmp_path / "lake", "typo")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.slow
def test_a_lake_on_an_object_store(warehouse, dumps, tmp_path):
    dump = dumps / "towers"
    with s3_server() as s3:
        s3.mkdir("bucket")
        lake = Warehouse("s3://bucket/lake")
        with pytest.raises(TfdbgSqlError, match="there is no lake"):
            lake.runs()
        warehouse.ingest(dump)
        assert changes(warehouse.export("s3://bucket/lake/")) == {"towers": "new"}
        assert commands.answer(lake, "sql", "SELECT count(*) AS n FROM traces") == [{"n": 336}]
        colleague = Warehouse(tmp_path / "colleague.duckdb")
        colleague.ingest("s3://bucket/lake")
        assert contents(colleague) == contents(warehouse)

        store = storage.storage_at("s3://bucket/lake")
        for rival in (b"first", b"second"):
            store.create("claim", rival)
        assert store.read("claim") == b"first"
        lake.lake_rm("towers")
        assert s3.find("bucket/lake/tensors") == []


def test_hosts_that_were_ingested_apart_stay_two_runs(lake, dumps, tmp_path):
    halves = []
    for number, metadata in enumerate(sorted((dumps / "multi_host").rglob("*.metadata"))[:2]):
        folder = tmp_path / f"host{number}"
        folder.mkdir()
        for file in metadata.parent.glob(f"{metadata.stem}.*"):
            shutil.copy(file, folder)
        halves.append(Warehouse(tmp_path / f"host{number}.duckdb"))
        halves[-1].ingest(folder)
    count = "SELECT name, trace_count, execution_count FROM runs ORDER BY name"
    both = [row for half in halves for row in half.sql(count).tuples()]
    assert [changes(half.export(lake.path)) for half in halves] == [
        {"host0": "new"},
        {"host1": "new"},
    ]
    assert changes(halves[1].ingest(lake.path)) == {"host0": "new", "host1": "unchanged"}
    assert lake.sql(count).tuples() == halves[1].sql(count).tuples() == both


def test_a_held_lake_sees_all_runs_after_a_question_about_one(lake, warehouse, dumps):
    warehouse.ingest(dumps / "log_of_zero", dumps / "sweep_1", dumps / "eager_reciprocal")
    warehouse.export(lake.path)
    with lake.open() as held:
        held.explain("sweep_1")
        assert held.sql("SELECT count(DISTINCT run) FROM tensors").tuples() == [(3,)]


@pytest.mark.slow
def test_a_writer_that_dies_within_its_first_or_last_file_leaves_no_draft_for_good(
    warehouse, lake, dumps, tmp_path, monkeypatch
):
    flush, left = storage._flush, []

    def keep_as_if_killed(draft):
        if draft.parent.name.startswith("run_id=") and draft.parent.parent.name == "runs":
            left.append(shutil.copytree(lake.path, tmp_path / f"left{len(left)}"))
        flush(draft)

    warehouse.ingest(dumps / "sweep_1")
    with monkeypatch.context() as patch:
        patch.setattr(storage, "_flush", keep_as_if_killed)
        warehouse.export(lake.path)
    assert len(left) == 2
    for path in left:
        assert changes(warehouse.export(path)) == {"sweep_1": "new"}
        assert contents(Warehouse(path)) == contents(warehouse)
        assert one_revision_each(Warehouse(path))
