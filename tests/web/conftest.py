import os
import shutil

import pytest

from tests.web.serving import AWKWARD, serving
from tfdbg_sql import Warehouse

RUNS = (
    "log_of_zero",
    "log_of_zero_full_tensor",
    "log_of_zero_no_tensor",
    "log_of_zero_curt",
    "nan_in_while",
    "regression_base",
    "regression_changed",
    "dtypes_eager",
    "ring_noflush",
)
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = "gpu quic background-networking component-update sync"
PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def site(tmp_path_factory, dumps):
    """Only read from it."""
    warehouse = Warehouse(tmp_path_factory.mktemp("site") / "site.duckdb")
    warehouse.ingest(*(dumps / name for name in RUNS))
    warehouse.ingest(dumps / "eager_reciprocal", name=AWKWARD, tags={"note": "<b>=bold</b>"})
    with serving(warehouse) as served:
        yield served


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        reason = "no chromium is on PATH, so the pages were not tried in a browser"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{part}" for part in QUIET.split())]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser, request):
    """A tab. The test fails if a script does, or if anything but our own server is asked.

    An indirect parameter gives the options of its browser context.
    """
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context(**getattr(request, "param", {})) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda url: not url.startswith(("http://127.0.0.1:", "file:")), refuse)
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        yield tab
    assert faults == []
