"""A lake answers out of its packs as the warehouse does, whatever has become of its runs."""

import shutil
from dataclasses import replace

import duckdb
import keras
import numpy as np
import pytest

from tests import commands
from tests.lake.contents import files
from tests.lake.test_answers import comparable
from tests.lake.test_damaged import console, flipped
from tests.record.dumps import recording
from tests.reliability.s3 import s3_server
from tfdbg_sql import TfdbgSqlError, Warehouse
from tfdbg_sql.api.lake import exporting, removing
from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.store.lake import listing, packing, writing
from tfdbg_sql.store.lake.layout import Lake
from tfdbg_sql.store.lake.packs import PACKED_TABLES, PARTS, current_packs

pytestmark = pytest.mark.slow

RATES = {"a": 0.01, "b": 0.05, "c": 1e7, "d": 0.02, "e": 0.03}
EXPORTED = "abcd"
COUNT = "SELECT count(*) FROM scalars"


@pytest.fixture(scope="module", autouse=True)
def _packs_of_two():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "LEAST_RUNS", 2)
        patch.setattr(packing, "MOST_RUNS", 2)
        yield


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packs")
    x = np.random.default_rng(0).normal(size=(4, 4)).astype("float32")
    for name, rate in RATES.items():
        with recording(folder / "dumps" / name):
            model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
            model.compile(keras.optimizers.SGD(rate), "mse")
            model.fit(x, x[:, :1], epochs=8, verbose=0)
    warehouse = Warehouse(folder / "sweep.duckdb")
    warehouse.ingest(folder / "dumps")
    warehouse.export(folder / "lake", *EXPORTED)
    return folder


@pytest.fixture
def warehouse(originals, tmp_path):
    return Warehouse(shutil.copy(originals / "sweep.duckdb", tmp_path))


@pytest.fixture
def lake(originals, tmp_path):
    """With a pack of `a` and `b`, and one of `c` and `d`."""
    return Warehouse(shutil.copytree(originals / "lake", tmp_path / "lake"), notify=pytest.fail)


def rows(db, runs=RATES):
    """Of all packed tables, by the run's name."""
    parts = (
        f"SELECT name, '{table}', replace(t::VARCHAR, '-nan', 'nan') FROM runs JOIN "
        f"(SELECT run_id, struct_pack(*COLUMNS(* EXCLUDE run_id)) AS t FROM internal.{table}) "
        "USING (run_id)"
        for table in PACKED_TABLES
    )
    return sorted(row for row in db.sql(" UNION ALL ".join(parts)).tuples() if row[0] in runs)


def packed(lake):
    """The names of the runs in each pack, as another program reads them."""
    found = duckdb.sql(
        f"SELECT string_agg(name, '' ORDER BY name) "
        f"FROM '{lake.path}/internal/packs/runs/*.parquet' GROUP BY filename"
    )
    return sorted(names for (names,) in found.fetchall())


def pack_files(lake, part="*"):
    return sorted(lake.path.glob(f"internal/packs/{part}/*"))


def own_file(lake, table, name):
    [(run_id,)] = lake.sql("SELECT run_id FROM runs WHERE name = $name", {"name": name}).tuples()
    [file] = lake.path.glob(f"internal/{table}/run_id={run_id}/*")
    return file


def damage(file):
    file.write_bytes(flipped(file.read_bytes(), 50))


def test_runs_are_added_replaced_and_removed(warehouse, lake):
    assert packed(lake) == ["ab", "cd"]
    assert rows(lake) == rows(warehouse, EXPORTED)
    assert {"scalar_links", "weight_links", "place_links"} < {row[1] for row in rows(lake)}

    before = files(lake)
    warehouse.export(lake.path)
    assert (packed(lake), rows(lake)) == (["ab", "cd"], rows(warehouse))
    assert before < files(lake)

    lake.lake_rm("a")
    warehouse.rm("a")
    assert (packed(lake), rows(lake)) == (["be", "cd"], rows(warehouse))

    warehouse.sql(
        "UPDATE internal.scalar_links SET value = value + 1 FROM runs AS r "
        "WHERE r.run_id = scalar_links.run_id AND r.name = 'd'",
        write=True,
    )
    warehouse.tag("d", {"now": "other"})
    warehouse.export(lake.path)
    assert (packed(lake), rows(lake)) == (["be", "cd"], rows(warehouse))
    assert len(pack_files(lake)) == 2 * len(PARTS)
    for query in ("sweep", "scalar_across_runs", "failures_by_setting", "origins_by_line"):
        assert comparable(lake.query(query).dicts()) == comparable(warehouse.query(query).dicts())


def test_a_question_across_runs_opens_no_file_of_a_packed_run(warehouse, lake):
    lake.runs()  # The making of the catalog reads the columns of one file of each table.
    for table in PACKED_TABLES:
        shutil.rmtree(lake.path / "internal" / table, ignore_errors=True)
    assert rows(lake) == rows(warehouse, EXPORTED)


def test_a_question_about_one_run_opens_no_pack(warehouse, lake):
    expected = commands.answer(warehouse, "explain", "c")
    lake.runs()
    for part in PACKED_TABLES:
        for file in pack_files(lake, part):
            damage(file)
    assert comparable(commands.answer(lake, "explain", "c")) == comparable(expected)


def test_a_writer_that_dies_before_it_packs(warehouse, lake, monkeypatch):
    for module in (exporting, removing):
        monkeypatch.setattr(module, "renew_packs", lambda *_: None)
    warehouse.tag("a", {"now": "other"})
    warehouse.export(lake.path, "a")
    lake.lake_rm("d")
    assert (packed(lake), rows(lake)) == (["ab", "cd"], rows(warehouse, "abc"))


def test_rivals_that_pack_the_same_runs(warehouse, lake, monkeypatch):
    theirs = {file: file.read_bytes() for file in pack_files(lake)}
    shutil.rmtree(lake.path / "internal" / "packs")
    monkeypatch.setattr(packing, "MOST_RUNS", 4)
    warehouse.export(lake.path, "a")
    for file, content in theirs.items():
        file.write_bytes(content)
    assert (packed(lake), rows(lake)) == (["ab", "abcd", "cd"], rows(warehouse, EXPORTED))
    warehouse.export(lake.path, "a")
    assert packed(lake) == ["abcd"]


def test_a_pack_that_goes_while_the_lake_opens(warehouse, lake, monkeypatch):
    real = listing.pack_files

    def overtaken(opened):
        monkeypatch.undo()
        found = real(opened)
        pack_files(lake, "runs")[0].unlink()
        return found

    monkeypatch.setattr(listing, "pack_files", overtaken)
    assert rows(lake) == rows(warehouse, EXPORTED)


@pytest.mark.parametrize("part", ["descriptions", "scalar_links"])
def test_a_damaged_pack_is_named_and_may_be_deleted(warehouse, lake, part):
    damage(file := pack_files(lake, part)[0])
    assert commands.refusal(lake, "sql", COUNT).startswith(f"error: {file} is damaged; delete it")
    with pytest.raises(TfdbgSqlError, match=f"{file.name} is damaged"):
        lake.lake_verify()
    file.unlink()
    assert rows(lake) == rows(warehouse, EXPORTED)
    warehouse.export(lake.path, "a")
    assert len(pack_files(lake)) == 2 * len(PARTS)
    assert lake.lake_verify() == len(list(lake.path.rglob("*.parquet")))


def test_a_damaged_run_is_not_packed(warehouse, lake):
    damage(file := own_file(lake, "scalar_links", "a"))
    shutil.rmtree(lake.path / "internal" / "packs")
    with pytest.warns(UserWarning, match=f"not all runs were packed.*{file.name} is damaged"):
        warehouse.export(lake.path, "b")
    with pytest.raises(TfdbgSqlError, match=f"{file.name} is damaged"):
        lake.sql("FROM scalars")


def test_a_large_table_stays_out_of_its_pack(warehouse, lake):
    warehouse.sql(
        "INSERT INTO internal.scalar_links BY NAME SELECT run_id, random() AS value FROM runs, "
        f"range({writing._LARGE_BYTES // 4}) WHERE name = 'a'",
        write=True,
    )
    warehouse.tag("a", {"now": "long"})
    warehouse.export(lake.path, "a")
    assert (packed(lake), rows(lake)) == (["ab", "cd"], rows(warehouse, EXPORTED))
    assert max(file.stat().st_size for file in pack_files(lake)) < writing._LARGE_BYTES


def test_packs_do_not_outlast_the_rules_that_linked_their_runs(lake):
    def count(release):
        opened = Lake(lake.path, release)
        names = [file.stem for file in pack_files(lake, "runs")]
        return len(current_packs(duckdb.connect(), opened, names, opened.committed()))

    assert count(RELEASE) == 2
    assert count(replace(RELEASE, link_version=RELEASE.link_version + 1)) == 0


def test_the_shell_and_the_console_read_the_packs_of_a_moved_lake(warehouse, lake, capfd):
    warehouse.rm("e")
    [(count,)] = warehouse.sql(COUNT).tuples()
    moved = Warehouse(shutil.move(lake.path, lake.path.with_name("step=3 it's [a] *lake")))
    assert rows(moved) == rows(warehouse)
    assert list(console(moved, COUNT).rows[0].values()) == [count]
    assert moved.shell("-csv", "-noheader", "-c", COUNT) == 0
    assert capfd.readouterr().out.split() == [str(count)]


def test_packs_on_an_object_store(warehouse):
    with s3_server() as s3:
        s3.mkdir("packed")
        warehouse.export("s3://packed/lake", "a", "c")
        assert len(s3.find("packed/lake/internal/packs")) == len(PARTS)
        assert rows(Warehouse("s3://packed/lake")) == rows(warehouse, "ac")
