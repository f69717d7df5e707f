"""Whom the server answers, and how it shares the warehouse."""

import re
import signal
import socket
import subprocess
import sys

import pytest

from tests import commands
from tests.web.serving import Site, serving
from tfdbg_sql import Warehouse
from tfdbg_sql.web.request_context import RequestContexts

WRITER = (
    "import duckdb, sys; file = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
)


def can_write(path):
    command = [sys.executable, "-c", WRITER, path]
    return subprocess.run(command, input="", capture_output=True, text=True).returncode == 0


@pytest.fixture
def own(warehouse, dumps):
    warehouse.ingest(dumps / "log_of_zero")
    return Warehouse(warehouse.path, wait=0)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000", "Origin": "http://[::1]:9000"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "elsewhere.invalid"}, 403),
        ({"Host": "localhost.elsewhere.invalid"}, 403),
        ({"Origin": "http://elsewhere.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
    ],
)
def test_only_our_own_pages_are_answered(site, headers, status):
    response = site.get("/_/version", headers=headers)
    assert response.status == status
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_nothing_can_be_posted(site):
    assert site.get("/sql", method="POST").status == 405


def test_the_warehouse_is_free_between_requests_and_a_lock_is_explained(own):
    with serving(own) as site:
        site.page("/tensors")
        assert site.get("/tensors", step="x").status == 400
        command = [sys.executable, "-c", WRITER, own.path]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            assert writer.stdout.readline()
            response = site.get("/")
        assert response.status == 503
        assert f"PID {writer.pid}" in response.text
        assert "log_of_zero" in site.page("/")


def test_a_request_that_ends_leaves_the_lock_to_one_that_goes_on(own):
    contexts = RequestContexts(own)
    with contexts.enter():
        with contexts.enter():
            pass
        assert not can_write(own.path)
    assert can_write(own.path)


def test_an_empty_warehouse_says_how_to_fill_it(own):
    own.rm("log_of_zero")
    with serving(own) as site:
        assert "tfdbg-sql ingest" in site.page("/")
        assert "holds two runs" in site.page("/compare")
        assert site.get("/run").status == 404


@pytest.mark.slow
def test_the_command_serves_on_loopback_until_ctrl_c(warehouse):
    command = [sys.executable, "-m", "tfdbg_sql", "serve", "--port", "0", "--db", warehouse.path]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as server:
        try:
            port = re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())[1]
            assert "No runs yet" in Site(warehouse, int(port)).get("/").text
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
            assert "Traceback" not in server.stderr.read()
        finally:
            server.kill()
    assert not warehouse.path.exists()


def test_a_port_in_use_is_one_line(warehouse):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in commands.refusal(warehouse, "serve", "--port", taken.getsockname()[1])
