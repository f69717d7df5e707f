"""Folders and names as people have them."""

import os

import pytest

from tests import commands
from tests.reliability.rows import differences, digest, scalar
from tests.reliability.trials import file_of
from tfdbg_sql import Warehouse
from tfdbg_sql.dump.discovery import find_file_sets

pytestmark = pytest.mark.slow

ODD = 'it\'s "a" [run]*?; $x %s 実験 ü'


def test_odd_characters_in_the_dump_and_the_warehouse(dump, whole):
    folder = dump.rename(dump.with_name(ODD))
    assert "holds a ?" in commands.refusal(Warehouse(folder / "w.duckdb"), "ingest", folder)
    warehouse = Warehouse(folder.with_name(f"{ODD.replace('?', '')}.duckdb"))
    [run] = warehouse.ingest(folder).runs
    assert (run.name, run.path) == (ODD, str(folder))
    assert differences(digest(warehouse), whole) == {}


def test_names_that_are_not_utf8(empty, dump, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    try:
        folder = dump.rename(tmp_path / name)
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    for path in list(folder.iterdir()):
        path.rename(folder / f"{name}{path.suffix}")
    [run] = commands.answer(empty, "ingest", folder)["runs"]
    assert (run["name"], run["trace_count"]) == ("caf\\xe9", 264)
    assert empty.ingest(tmp_path).runs[0].change == "unchanged"
    assert "UTF-8" in commands.refusal(Warehouse(folder / "w.duckdb"), "ingest", folder)


def test_symlinks_are_followed_once_and_the_real_name_wins(dump, dumps, tmp_path):
    (tmp_path / "z").mkdir()
    dump = dump.rename(tmp_path / "z" / "real")
    (dump / "up").symlink_to(tmp_path)
    (tmp_path / "itself").symlink_to("itself")
    (tmp_path / "latest").symlink_to(dump)
    (tmp_path / "elsewhere").symlink_to(dumps / "threads")
    (tmp_path / "tfdbg_events.1.host.graphs").symlink_to("nowhere")
    assert [s.default_name for s in find_file_sets(str(tmp_path))] == ["z/real", "elsewhere"]


def test_what_only_looks_like_a_dump_file_is_passed_over(dump):
    for path in list(dump.iterdir()):
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
    (dump / "notes.metadata").write_text("written by another program")
    os.mkfifo(dump / "tfdbg_events.2.host.execution")
    [found] = find_file_sets(str(dump))
    assert len(found.files) == 6


def test_a_renamed_set_without_metadata_is_known_again(empty, dump, whole, tmp_path):
    metadata = file_of(dump, "metadata")
    kept = metadata.rename(tmp_path / "kept")
    [run] = empty.ingest(dump).runs
    assert (run.trace_count, run.losses) == (whole["traces"][0], {"missing_file": 1})
    assert scalar(empty, "SELECT started_at IS NOT NULL FROM runs")
    for path in list(dump.iterdir()):
        path.rename(dump / f"before the fix{path.suffix}")
    assert empty.ingest(dump).runs[0].change == "unchanged"
    kept.rename(dump / "before the fix.metadata")
    [run] = empty.ingest(dump).runs
    assert (run.name, run.change, run.losses) == ("log_of_zero", "updated", {})
