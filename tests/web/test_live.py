"""A page follows its run, and says when it cannot."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, wait_until_whole
from tests.web.serving import serving
from tfdbg_sql.web import liveness
from tfdbg_sql.web.follower import Follower

pytestmark = pytest.mark.slow

TFDBG_SQL = (sys.executable, "-m", "tfdbg_sql")
PROGRAM = """
import sys

import tensorflow as tf

step = tf.function(lambda x: tf.math.log(x))
for line in sys.stdin:
    for _ in range(3):
        step(tf.constant(float(line)))
"""


def test_record_beside_serve_is_live_then_paused_then_cut_off(
    warehouse, tmp_path, page, monkeypatch
):
    (tmp_path / "train.py").write_text(PROGRAM)
    command = [*TFDBG_SQL, "record", "--name", "mine", "--db", warehouse.path]
    options = {"stdin": subprocess.PIPE, "text": True, "cwd": tmp_path, "start_new_session": True}
    monkeypatch.setattr(liveness, "_QUIET_SECONDS", 1000)
    with serving(warehouse) as site, subprocess.Popen([*command, "train.py"], **options) as record:
        try:
            page.goto(site.address("/"))
            expect(page.locator("h1")).to_have_text("No runs yet")
            print(1, file=record.stdin, flush=True)
            page.get_by_role("link", name="mine", exact=True).click()
            state = page.locator(".title .liveness")
            expect(state).to_have_text("live")
            print(-1, file=record.stdin, flush=True)
            expect(page.locator(".answer h2")).to_have_text("Log at train.py:6, step 3")
            monkeypatch.setattr(liveness, "_QUIET_SECONDS", 0)
            expect(state).to_have_text("paused")
        finally:
            os.killpg(record.pid, signal.SIGKILL)
        expect(state).to_have_text("cut off")


@contextmanager
def running(warehouse, command):
    """A command beside the warehouse, with pipes to it."""
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    words = [*TFDBG_SQL, *command.split()]
    folder, environment = warehouse.path.parent, os.environ | {"TFDBG_SQL_DB": str(warehouse.path)}
    with subprocess.Popen(words, **pipes, text=True, cwd=folder, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


def test_an_overview_shows_a_nan_that_comes_with_the_rename_at_the_end(warehouse, tmp_path, page):
    (tmp_path / "train.py").write_text(PROGRAM)
    with (
        running(warehouse, "ingest d --follow") as follower,
        running(warehouse, "record --dump d --name live train.py") as record,
        serving(warehouse) as site,
    ):
        print(1, file=record.stdin, flush=True)
        # `serve` reads nothing until a page is open, so the follower names the run.
        assert follower.stdout.readline().startswith("d: new run")
        page.goto(site.address("/run", run="d"))
        expect(page.locator(".answer")).to_have_class(re.compile("clean"))

        record.communicate("-1\n")
        expect(page).to_have_url(re.compile(r"run=live$"))
        expect(page.locator(".answer h2")).to_have_text("Log at train.py:6, step 3")
        expect(page.locator(".clean, .title .liveness")).to_have_count(0)

        assert any("train.py:6" in line for line in follower.stdout)
        follower.send_signal(signal.SIGINT)
        follower.communicate()
        assert (record.returncode, follower.returncode) == (0, 0)
    assert [run["name"] for run in warehouse.runs()] == ["live"]


def test_a_page_outlasts_a_rename_and_keeps_what_is_in_use(warehouse, dumps, tmp_path, page):
    shutil.copytree(dumps / "live_midrun", dump := tmp_path / "d")
    follower = warehouse.follow(dump, interval=0)
    [before] = next(follower).runs
    page.set_viewport_size(PHONE)
    with serving(warehouse) as site:
        page.goto(site.address("/tensors", run="d"))
        wait_until_whole(page)
        table, search = page.locator(".card.scroll"), page.get_by_label("Search")
        table.evaluate("table => table.scrollLeft = 120")
        search.fill("half a wor")

        shutil.copytree(dumps / "live_finished", dump, dirs_exist_ok=True)
        [after] = warehouse.ingest(dump, name="live").runs
        assert after.trace_count > before.trace_count
        assert [run.name for run in next(follower).runs] == ["live"]
        expect(page.locator(".facts")).to_contain_text(f"{after.trace_count:,} traces")
        expect(page).to_have_url(re.compile(r"run=live$"))
        page.keyboard.type("d")
        expect(search).to_have_value("half a word")
        assert table.evaluate("table => table.scrollLeft") == 120

        warehouse.rm("live")
        expect(page.get_by_role("status")).to_have_text("cut off: this run was removed")
    expect(page.get_by_role("status")).to_have_text("cut off: the server does not answer")


def test_a_killed_recording_is_ingested_once_the_warehouse_is_free(warehouse, dumps, tmp_path):
    warehouse.ingest(dumps / "threads")
    (note := tmp_path / "test.duckdb.live" / "left").mkdir(parents=True)
    (note / "folders").write_text(json.dumps([str(dumps / "live_midrun"), 1]))

    def catch_up():
        (follower := Follower(warehouse.path)).nudge()
        follower.wait()

    with warehouse.open():
        catch_up()
    assert len(warehouse.runs()) == 1
    catch_up()
    assert len(warehouse.runs()) == 2
