"""Dumps in an object store and on a web server, both started on loopback."""

import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests import commands
from tests.reliability.rows import differences, digest
from tests.reliability.s3 import s3_server
from tests.reliability.trials import contents

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def s3():
    with s3_server() as store:
        store.mkdir("dumps")
        yield store


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The URL of `tmp_path`. This server knows no ranges."""
    pytest.importorskip("aiohttp")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def upload(s3, folder, files):
    for name, data in files.items():
        s3.pipe_file(f"dumps/{folder}/{name}", data)


def test_a_growing_dump_in_a_bucket(s3, empty, dump, whole):
    files, folder = contents(dump), "sweep/lr [0.1]*"
    upload(s3, folder, {name: data[: len(data) // 2] for name, data in files.items()})
    [run] = empty.ingest("s3://dumps/sweep/").runs
    assert (run.name, run.path) == ("lr [0.1]*", f"s3://dumps/{folder}")
    upload(s3, folder, files)
    assert empty.ingest(run.path).runs[0].change == "updated"
    assert differences(digest(empty), whole) == {}
    for again in (f"{run.path}/{next(iter(files))}", dump):
        [same] = empty.ingest(again).runs
        assert (same.change, same.path) == ("unchanged", run.path)


def test_an_archive_in_a_bucket(s3, empty, dump, whole, tmp_path):
    s3.put_file(shutil.make_archive(tmp_path / "run", "zip", dump), "dumps/run.zip")
    [run] = empty.ingest("s3://dumps/run.zip").runs
    assert (run.name, run.path) == ("run", "s3://dumps/run.zip")
    assert differences(digest(empty), whole) == {}


@pytest.mark.parametrize("url", ["s3://dumps/absent", "s3://absent/run", "s3://dumps/absent.zip"])
def test_a_url_where_nothing_is(s3, warehouse, url):
    assert commands.refusal(warehouse, "ingest", url) == f"error: {url} does not exist"
    assert not warehouse.path.exists()


def test_a_signed_link_to_an_archive_is_stored_without_its_signature(site, empty, dump, whole):
    shutil.make_archive(dump, "gztar", dump)
    [run] = empty.ingest(f"{site}/log_of_zero.tar.gz?signature=secret").runs
    assert run.path == f"{site}/log_of_zero.tar.gz"
    assert differences(digest(empty), whole) == {}
    assert "secret" not in commands.refusal(empty, "ingest", f"{site}/no.zip?signature=secret")


def test_a_folder_on_a_web_server(site, empty, dump, whole):
    empty.ingest(f"{site}/log_of_zero/")
    assert differences(digest(empty), whole) == {}


def test_a_file_url_needs_no_extra_and_others_name_theirs(empty, dump, monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    assert empty.ingest(dump.as_uri()).runs[0].path == str(dump)
    assert "[remote]" in commands.refusal(empty, "ingest", "memory://dump")


def test_an_unknown_scheme(warehouse):
    pytest.importorskip("fsspec")
    assert "knows no nothing://" in commands.refusal(warehouse, "ingest", "nothing://dump")
