"""A damaged, swapped or lost file of a lake is named, and never misread."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests import commands
from tests.lake.contents import files, names
from tests.release import formats
from tfdbg_sql import IngestError, TfdbgSqlError, Warehouse
from tfdbg_sql.api.console import Limits
from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.query.confined import read_confined
from tfdbg_sql.store.lake import checksums
from tfdbg_sql.store.lake.checksums import CheckedFile, put_with_checksums
from tfdbg_sql.store.lake.filesystem import _CheckedFiles, checked_url
from tfdbg_sql.store.lake.storage import Disk
from tfdbg_sql.store.locations import store_at

pytestmark = pytest.mark.slow

RUN, OTHER = "log_of_zero_full_tensor", "loop_v2"
READ = ["internal/runs", "internal/source_texts", "internal/traces", "tensor_blobs"]
QUESTION = " UNION ALL ".join(
    f"SELECT count(*), sum(hash(t::VARCHAR)) FROM internal.{table} AS t"
    for table in ("runs", "source_texts", "traces", "blobs")
)


@pytest.fixture(scope="module")
def lake(warehouse_of, tmp_path_factory):
    """A lake that each test leaves as it found it, so that its catalog is made once."""
    folder = tmp_path_factory.mktemp("damaged") / "lake"
    warehouse_of(RUN, OTHER).export(folder, RUN, OTHER)
    return Warehouse(folder)


def file_of(lake, folder):
    [run_id] = (run["run_id"] for run in lake.runs() if run["name"] == RUN)
    [file] = (lake.path / folder / f"run_id={run_id}").iterdir()
    return file


def flipped(content, at, bit=0):
    changed = bytearray(content)
    changed[at] ^= 1 << bit
    return bytes(changed)


@contextmanager
def holding(file, content):
    """Within the block the file has this content; for None it is gone."""
    before = file.read_bytes()
    file.unlink() if content is None else file.write_bytes(content)
    try:
        yield
    finally:
        file.write_bytes(before)


def test_random_damage_gives_the_right_answer_or_names_the_file(lake):
    chance, everything = random.Random(0), sorted(files(lake))
    right, named = lake.sql(QUESTION).tuples(), 0
    for folder in [*READ, "runs", "tfdbg-lake.json", "_claims/ids"] * 4:
        file = chance.choice([f for f in everything if f.is_relative_to(lake.path / folder)])
        whole = file.read_bytes()
        at = chance.randrange(len(whole))
        kinds = [
            flipped(whole, at, chance.randrange(8)),
            flipped(whole, -1 - at % 100, chance.randrange(8)),  # In the footer.
            whole[:at],
            whole[:at] + bytes(len(whole) - at),
            chance.choice(everything).read_bytes(),
            None,
        ]
        with holding(file, chance.choice(kinds)):
            try:
                answer = lake.sql(QUESTION).tuples()
            except TfdbgSqlError as error:
                answer = str(error)
        if answer != right:
            assert str(answer).startswith(f"{file} ")
            assert "\n" not in answer
            named += 1
    assert named > 12


def test_no_bit_of_a_file_can_flip_unseen(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "_BLOCK", 64)
    table, disk = pa.table({"n": range(20)}), Disk(str(tmp_path))
    pq.write_table(table, tmp_path / "new", store_schema=False)
    put_with_checksums(disk, tmp_path / "new", "1.parquet")
    file = tmp_path / "1.parquet"
    whole = file.read_bytes()
    assert pq.read_table(file) == pq.read_table(CheckedFile(disk, file.name).open()) == table
    for at in range(len(whole)):
        for content in (flipped(whole, at, at % 8), whole[:at]):
            with holding(file, content), pytest.raises(TfdbgSqlError, match="is damaged"):
                CheckedFile(disk, file.name).verify()


def test_a_file_without_checksums_is_whole_at_any_size(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "_BLOCK", 64)
    for size in range(12, 300):
        whole = bytes(size - 4) + b"PAR1"
        (tmp_path / "0.parquet").write_bytes(whole)
        assert CheckedFile(Disk(str(tmp_path)), "0.parquet").open().read() == whole


def test_stock_readers_skip_the_checksums(lake):
    for file in filter(lambda file: file.suffix == ".parquet", files(lake)):
        [(count,)] = duckdb.sql(f"SELECT count(*) FROM '{file}'").fetchall()
        assert len(pq.ParquetFile(file).read()) == count
    assert len(pq.read_table(lake.path / "traces")) == len(lake.sql("FROM traces"))


def test_a_large_file_is_checked_only_where_it_is_read(tmp_path):
    disk, file = Disk(str(tmp_path)), tmp_path / "1.parquet"
    pq.write_table(pa.table({"n": np.random.default_rng(0).random(100_000)}), tmp_path / "new")
    put_with_checksums(disk, tmp_path / "new", file.name)
    whole = file.read_bytes()
    file.write_bytes(flipped(whole, 100))
    reader = CheckedFile(disk, file.name).open()
    reader.seek(300_000)
    assert reader.read() == whole[300_000:]
    reader.seek(0)
    with pytest.raises(TfdbgSqlError, match="is damaged"):
        reader.read(4)


def test_threads_that_share_a_file_each_read_where_they_sought(lake):
    file = file_of(lake, "internal/traces")
    url = checked_url(str(lake.path)) + file.relative_to(lake.path).as_posix()
    shared = _CheckedFiles().open(url)
    shared.seek(4)
    with ThreadPoolExecutor() as other:
        other.submit(shared.seek, 100).result()
    assert shared.read(50) == file.read_bytes()[4:54]


def test_every_way_of_reading_names_the_file(lake, tmp_path):
    [(tensor_id,)] = lake.sql("SELECT min(tensor_id) FROM traces WHERE blob_id > 0").tuples()
    traces, blobs = file_of(lake, "internal/traces"), file_of(lake, "tensor_blobs")
    for file, read in [
        (traces, lambda: lake.query("nan_by_op_type", run=RUN)),
        (traces, lambda: console(lake, "FROM traces")),
        (traces, lambda: lake.shell("-c", "SELECT 1")),
        (blobs, lambda: lake.tensor(RUN, tensor_id=tensor_id)),
        (blobs, lambda: lake.export(tmp_path / "copy", RUN)),
        (file_of(lake, "tensors"), lake.lake_verify),
    ]:
        with holding(file, flipped(file.read_bytes(), 50)), pytest.raises(TfdbgSqlError) as refusal:
            read()
        assert str(refusal.value).startswith(f"{file} is damaged; restore")
    assert lake.lake_verify() == sum(file.suffix == ".parquet" for file in files(lake))


def console(lake, sql):
    with store_at(lake.path, RELEASE).open() as connection:
        return read_confined(connection, sql, Limits())


def test_the_console_reads_no_other_lake(lake, tmp_path):
    other = tmp_path / "t" / "run_id=1" / "0.parquet"
    other.parent.mkdir(parents=True)
    duckdb.sql(f"COPY (SELECT 1) TO '{other}'")
    with pytest.raises(TfdbgSqlError, match="no other file"):
        console(lake, f"FROM '{checked_url(str(tmp_path))}t/run_id=1/0.parquet'")


@pytest.mark.parametrize("folder", ["internal/traces", "tensor_blobs"])
def test_a_damaged_file_costs_an_ingest_only_its_run(lake, warehouse, folder):
    file = file_of(lake, folder)
    with holding(file, flipped(file.read_bytes(), 50)), pytest.raises(IngestError) as refusal:
        warehouse.ingest(lake.path)
    assert str(refusal.value).startswith(f"{file} is damaged; restore")
    assert names(warehouse) == [OTHER]


def test_the_remedy_mends_a_lake_that_does_not_open(lake, warehouse_of, tmp_path):
    copy = Warehouse(shutil.copytree(lake.path, tmp_path / "copy"))
    file = copy.path / file_of(lake, "internal/runs").relative_to(lake.path)
    file.write_bytes(flipped(file.read_bytes(), -20))
    line = commands.refusal(copy, "runs")
    assert line.startswith(f"error: {file} is damaged")
    assert f"`tfdbg-sql lake rm {file.parent.name} --db {copy.path}`" in line
    copy.lake_rm(file.parent.name)
    warehouse_of(RUN).export(copy.path, RUN)
    assert copy.lake_verify() == lake.lake_verify()


def test_a_lake_without_checksums_says_so_and_names_a_file_cut_short(tmp_path):
    formats.unpack(formats.FOLDER / "0001.tar.xz", tmp_path)
    remarks = []
    lake = Warehouse(tmp_path / "lake", notify=remarks.append)
    assert lake.lake_verify() == 0
    assert "4 of the lake's runs have no checksums" in remarks[0]
    file = min(lake.path.glob("internal/traces/*/*"))
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(TfdbgSqlError, match=f"{file.name} is damaged"):
        lake.lake_verify()


def test_an_export_onto_itself_gives_a_lake_its_checksums(tmp_path):
    expected = formats.unpack(formats.FOLDER / "0001.tar.xz", tmp_path)
    Warehouse(tmp_path / "lake").export(tmp_path / "lake")
    lake = Warehouse(tmp_path / "lake", notify=pytest.fail)
    assert lake.lake_verify() == sum(not f.match("text.*") for f in lake.path.rglob("*.parquet"))
    assert formats.digests(lake, expected["columns"]) == expected["digests"]


def test_a_file_url_is_decoded(tmp_path):
    assert Warehouse((tmp_path / "my lake").as_uri()).path == tmp_path / "my lake"
