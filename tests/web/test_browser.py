"""Journeys through the pages, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests import commands
from tests.web.browsing import wait_until_whole, width
from tests.web.serving import AWKWARD

pytestmark = pytest.mark.slow


def test_from_the_runs_to_the_guilty_line(site, page):
    page.goto(site.address("/"))
    page.get_by_label("Search").fill("full_tensor LOG_OF")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="log_of_zero_full_tensor").click()
    expect(page.locator(".answer h2")).to_have_text("Log at log_of_zero.py:20, step 5")
    expect(page.locator("#findings")).to_contain_text("nonfinite")

    page.locator(".heat .origin td a.inf").click()
    expect(page.locator(".subject")).to_have_text("Log:0")
    expect(page.locator(".elements td.inf")).to_have_text(["-Inf", "-Inf"])
    page.locator(".node", has_text="Softmax").click()
    expect(page.locator(".subject")).to_have_text("Softmax:0")
    page.locator(".node.inf", has_text="Log").click()
    expect(page.locator(".subject")).to_have_text("Log:0")

    page.get_by_role("link", name="/project/log_of_zero.py:20").click()
    guilty = page.locator(".listing .marked")
    expect(guilty).to_contain_text("tf.math.log(probs)")
    expect(guilty).to_contain_text("origin, step 5")
    expect(guilty).to_be_in_viewport()


def test_through_a_comparison(site, page):
    page.goto(site.address("/"))
    page.get_by_label("regression_base as baseline").check()
    page.get_by_label("regression_changed as candidate").check()
    page.get_by_role("button", name="Compare A with B").click()
    expect(page.locator(".answer h2")).to_contain_text(re.compile(r"differ in Const at \S+:21"))
    expect(page.locator(".patch .plus").last).to_contain_text("1e-2")
    expect(page.locator(".plot .bars.differs")).to_have_count(1)
    expect(page.locator(".answer")).to_contain_text("Baseline regression_base, candidate regr")
    page.locator(".answer .place").click()
    expect(page.locator(".listing .chosen")).to_contain_text("rsqrt(variance + 1e-2)")


def test_through_the_console(site, page):
    page.goto(site.address("/sql"))
    page.locator("aside summary", has_text="summary").click()
    page.get_by_role("link", name="nonfinite_by_op").click()
    page.locator("[name=p_run]").select_option("log_of_zero")
    page.locator("[name=p_top]").fill("1")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".result td").first).to_have_text("Log")

    page.get_by_role("link", name="Edit in the console").click()
    box = page.locator("textarea")
    expect(box).to_have_value("FROM main.nonfinite_by_op('log_of_zero', p_top := 1)")
    wait_until_whole(page)
    box.fill("DELETE FROM internal.runs")
    box.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("only reads")
    box.fill("SELECT '=1+1' AS formula,\n'inf'::DOUBLE AS number")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".result td")).to_have_text(["=1+1", "Infinity"])
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text() == "formula,number\n'=1+1,Infinity\n"


def test_an_awkward_name_stays_text_and_fits_a_phone(site, page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(site.address("/"))
    assert width(page) == 375
    page.get_by_role("link", name="note=<b>=bold</b>").click()
    page.get_by_role("link", name=AWKWARD).click()
    for tab in "Model", "Tensors", "Executions", "Source", "Overview":
        page.locator(".tabs").get_by_role("link", name=tab).click()
        expect(page.locator(".tabs [aria-current]")).to_have_text(tab)
        expect(page.locator("h1")).to_have_text(AWKWARD)
        assert width(page) == 375


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], indirect=True)
def test_without_a_script_a_slow_panel_is_a_link(site, page):
    page.goto(site.address("/run", run="ring_noflush"))
    page.get_by_role("link", name="Show the recording").click()
    expect(page.locator("#doctor")).to_contain_text("evicted")


def test_a_report_stands_alone(site, page, tmp_path):
    report = tmp_path / "report.html"
    report.write_text(commands.run(site.warehouse, "explain", AWKWARD, "--format", "html").stdout)
    page.goto(report.as_uri())
    expect(page.locator("h1")).to_have_text(f"Run {AWKWARD}")
    expect(page.locator(".answer h2")).to_have_text("Reciprocal at eager.py:29, step 4")
    expect(page.locator(".answer")).to_have_css("border-left-width", "4px")
    expect(page.locator("main > .facts")).to_contain_text(
        re.compile(r"Recorded \d{4}-.*Mode FULL_HEALTH.*TensorFlow 2\.", re.DOTALL)
    )
    expect(page.locator("main")).to_contain_text(re.compile(r"Legend.*Written on \d{4}", re.DOTALL))
