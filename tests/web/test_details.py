"""Forms, names, digits and a phone's width, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import PHONE, on_screen, wait_until_whole, width

pytestmark = pytest.mark.slow

OLD, NEW = "regression_base", "regression_changed"


def test_back_shows_the_inputs_of_the_answer(site, page):
    for address, field, before, after in [
        (site.address("/compare", baseline=OLD, candidate=OLD), "candidate", OLD, NEW),
        (site.address("/sql", sql="SELECT 1"), "sql", "SELECT 1", "SELECT 2"),
        (site.address("/sql", query="run_summary", p_run=OLD), "p_run", OLD, NEW),
    ]:
        page.goto(address)
        box = page.locator(f":is(select, textarea)[name={field}]")
        box.fill(after) if field == "sql" else box.select_option(after)
        with page.expect_navigation():
            page.locator("button.primary").click()
        page.go_back()
        wait_until_whole(page)
        expect(box).to_have_value(before)


def test_picks_outlast_filtering_and_sorting(site, page):
    page.goto(site.address("/"))
    wait_until_whole(page)
    page.get_by_label(f"{OLD} as baseline").check()
    page.get_by_role("link", name="traces").click()
    expect(page.get_by_label(f"{OLD} as baseline")).to_be_checked()
    page.get_by_label("Search").fill("changed")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label(f"{NEW} as candidate").check()
    page.get_by_role("button", name="Compare A with B").click()
    expect(page.locator("[name=baseline]")).to_have_value(OLD)
    expect(page.locator("[name=candidate]")).to_have_value(NEW)


def test_a_tolerance_may_have_a_comma_and_a_wrong_one_keeps_the_form(site, page):
    page.goto(site.address("/compare", baseline=OLD, candidate=NEW, rtol="much"))
    expect(page.get_by_role("alert")).to_contain_text("must be a number")
    page.locator("[name=rtol]").fill("0,001")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".answer")).to_contain_text("rtol 0.001")


def test_a_default_top_is_told_and_left_out_of_the_download(site, page):
    count = len(site.warehouse.sql("FROM tensors WHERE run = 'log_of_zero'"))
    page.goto(site.address("/sql", query="list_tensors", p_run="log_of_zero"))
    expect(page.locator("p.toolbar")).to_contain_text("100 rows. There are more")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename == "list_tensors-log_of_zero.csv"
    assert len(download.value.path().read_text().splitlines()) == count + 1
    page.get_by_role("link", name="Show all").click()
    expect(page.locator(".result tbody tr")).to_have_count(count)


def test_the_console_finds_queries_places_errors_and_shows_cells_whole(site, page):
    page.goto(site.address("/sql", sql="SELECT 1,\n  2 frm t"))
    expect(page.get_by_role("alert")).to_contain_text("(line 2, column 9)")
    page.get_by_label("Search the saved queries").fill("line BREAKS")
    page.keyboard.press("Enter")
    expect(page.locator("aside details[open] a")).to_have_text(["origins_by_line"])
    page.get_by_role("link", name="origins_by_line").click()
    page.locator(".result tr", has_text="tf.math.log(probs)").get_by_role("link", name="20").click()
    expect(page.locator(".listing .chosen")).to_contain_text("tf.math.log(probs)")

    page.goto(site.address("/sql", sql="SELECT repeat('x', 900) || 'end'"))
    page.locator(".result summary").click()
    expect(page.locator(".result td")).to_contain_text("xend", use_inner_text=True)
    page.goto(site.address("/sql", sql="EXPLAIN FROM origins"))
    plan = page.locator(".result td").last.inner_text()
    assert len(plan) > 400 and "more characters" not in plan


def test_a_phone_shows_the_origin_the_guilty_line_and_the_tapped_element(site, page):
    page.set_viewport_size(PHONE)
    page.goto(site.address("/", search="log_of_zero.py:20 full_tensor"))
    assert width(page) == PHONE["width"]
    assert on_screen(page.locator("td.origin .muted", has_text="step 5"))
    page.locator("td.origin .place").click()
    assert width(page) == PHONE["width"]
    assert on_screen(page.locator(".marked code")) and on_screen(page.locator(".marked .verdict"))

    run = "log_of_zero_full_tensor"
    page.goto(site.address("/tensor", run=run, id=site.origin(run)["tensor_id"]))
    page.locator("#values .links a.op").last.click()
    wait_until_whole(page)
    expect(page.locator("#element")).to_have_text("-Inf")
    expect(page.locator("#element")).to_be_in_viewport(ratio=0.9)


def test_gradients_are_marked_and_can_be_left_out_of_one_function(site, page):
    page.goto(site.address("/run", run="log_of_zero"))
    page.locator(".heat .all td a").nth(5).click()
    expect(page.locator("tbody .gradient").first).to_be_visible()
    assert set(page.locator("td.clipped").all_inner_texts()) == {"train_step"}
    page.get_by_label("No gradients").check()
    page.get_by_role("button", name="Search").click()
    expect(page.locator("tbody .gradient")).to_have_count(0)
    assert set(page.locator("td.clipped").all_inner_texts()) == {"train_step"}


def test_a_line_lists_its_recorded_ops_first_and_each_frame_leads_somewhere(site, page):
    page.goto(site.address("/source", run="log_of_zero", line=20))
    is_missing = [
        text == "not recorded" for text in page.locator(".line-ops .health").all_inner_texts()
    ]
    assert is_missing == sorted(is_missing)
    page.goto(
        site.address("/tensor", run="log_of_zero", id=site.origin("log_of_zero")["tensor_id"])
    )
    frames = page.locator("#stack .place")
    linked = [link for link in frames.evaluate_all("all => all.map(a => a.href)") if link]
    assert 0 < len(linked) < frames.count()
    assert all(re.search(r"log_of_zero\.py|/project/", link.replace("%2F", "/")) for link in linked)
