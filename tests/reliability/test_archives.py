"""Dumps in zip and tar archives, sound and otherwise."""

import gzip
import io
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

from tests import commands
from tests.reliability.rows import differences, digest
from tests.reliability.trials import contents
from tfdbg_sql import IngestError, TfdbgSqlError
from tfdbg_sql.dump import archives
from tfdbg_sql.dump.discovery import find_file_sets

PREFIX = "tfdbg_events.1.host"


def pack(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in members.items():
                archive.writestr(str(name), data)
        return path
    with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(str(name))
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


def read_back(location):
    """The bytes of each dump file, by its name."""
    files = [file for found in find_file_sets(str(location)) for file in found.files.values()]
    return {Path(Path(file.path).name): file.open().read() for file in files}


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar", "zstd"])
def test_every_format_gives_the_files_back(dump, form):
    path = Path(shutil.make_archive(dump, "tar" if form == "zstd" else form, dump))
    if form == "zstd":
        data, path = path.read_bytes(), path.with_suffix(".tar.zst")
        path.write_bytes(pa.compress(data, "zstd", asbytes=True))
    assert read_back(path) == contents(dump)
    assert [found.default_name for found in find_file_sets(str(path))] == ["log_of_zero"]


def test_a_run_names_its_archive_and_is_ingested_once(empty, dump, dumps, whole, tmp_path):
    members = {f"./runs/a/{name}": data for name, data in contents(dump).items()}
    members |= {f"__MACOSX/runs/a/._{name}": b"\0\5\26\7" for name in contents(dump)}
    members |= {f"runs\\b\\{name}": data for name, data in contents(dumps / "threads").items()}
    path = pack(tmp_path / "sweep.zip", members)
    [run] = empty.ingest(path / "runs/a").runs
    assert (run.name, run.path) == ("a", f"{path}/runs/a")
    assert differences(digest(empty), whole) == {}
    assert {run.name: run.change for run in empty.ingest(path).runs} == {
        "a": "unchanged",
        "runs/b": "new",
    }
    assert empty.ingest(dump).runs[0].path == run.path
    assert empty.ingest(path / "runs/b" / next(iter(contents(dumps / "threads")))).runs


@pytest.mark.parametrize("name", ["odd.zip", "odd.tar"])
def test_no_member_becomes_a_file(dump, tmp_path, monkeypatch, name):
    scratch = tmp_path / "a" / "scratch"
    scratch.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(scratch)
    members = {f"../{name}": data for name, data in contents(dump).items()}
    path = pack(tmp_path / name, {**members, f"{tmp_path}/absolute/{PREFIX}.graphs": b""})
    before = sorted(tmp_path.rglob("*"))
    sets = find_file_sets(str(path))
    assert [found.folder for found in sets] == [str(path), f"{path}{tmp_path}/absolute"]
    assert sorted(tmp_path.rglob("*")) == before


def test_links_in_an_archive_are_not_followed(dump, tmp_path):
    link = tarfile.TarInfo(f"{PREFIX}.metadata")
    link.type, link.linkname = tarfile.SYMTYPE, str(next(dump.glob("*.metadata")))
    with tarfile.open(tmp_path / "links.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(TfdbgSqlError, match="found no files"):
        find_file_sets(str(tmp_path / "links.tar"))


def test_an_archive_that_was_cut_short_gives_what_it_holds(empty, dump, whole, tmp_path):
    members = dict(sorted(contents(dump).items(), key=lambda member: "traces" in member[0].name))
    path = pack(tmp_path / "run.tgz", members)
    data = path.read_bytes()
    path.write_bytes(data[:-500])
    with pytest.raises(IngestError, match="cannot unpack all of") as caught:
        empty.ingest(path)
    assert 0 < caught.value.report.runs[0].trace_count < whole["traces"][0]
    path.write_bytes(data)
    empty.ingest(path)
    assert differences(digest(empty), whole) == {}


def test_a_damaged_header_is_not_taken_for_the_end(dump, tmp_path):
    path = pack(tmp_path / "run.tar", contents(dump))
    with tarfile.open(path) as archive:
        at = archive.getmembers()[3].offset
    data = path.read_bytes()
    path.write_bytes(data[:at] + b"?" + data[at + 1 :])
    with pytest.raises(TfdbgSqlError, match="header is damaged"):
        find_file_sets(str(path))


@pytest.mark.parametrize("data", [b"", b"<html>Sign in</html>", b"PK\3\4", b"\x1f\x8b\x08"])
def test_what_is_no_archive_gets_one_line(warehouse, tmp_path, data):
    (tmp_path / "run.zip").write_bytes(data)
    assert "cannot unpack" in commands.refusal(warehouse, "ingest", tmp_path / "run.zip")


@pytest.mark.parametrize("member", [f"{PREFIX}.graphs", "padding"])
def test_expansion_is_refused_before_it_is_done(tmp_path, member):
    info = tarfile.TarInfo(member)
    info.size = 1 << 40
    (tmp_path / "huge.tgz").write_bytes(gzip.compress(info.tobuf() + bytes(1 << 16)))
    with pytest.raises(TfdbgSqlError, match="expands to over 500 times"):
        find_file_sets(str(tmp_path / "huge.tgz"))


def test_a_huge_header_is_not_read_into_memory(tmp_path):
    path = pack(tmp_path / "long.tgz", {"n" * 2 * archives.MAX_HEADER_BYTES: b""})
    with pytest.raises(TfdbgSqlError, match="header is over the limit"):
        find_file_sets(str(path))


def test_too_many_members(dump, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 5)
    with pytest.raises(TfdbgSqlError, match="over 5 members"):
        find_file_sets(str(pack(tmp_path / "many.zip", contents(dump))))


def test_an_archive_in_a_folder_is_pointed_out(warehouse, dump, tmp_path):
    (tmp_path / "downloads").mkdir()
    pack(tmp_path / "downloads" / "run.zip", contents(dump))
    assert "the archive run.zip" in commands.refusal(warehouse, "ingest", tmp_path / "downloads")
