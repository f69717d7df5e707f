"""Waits for a page in the browser, and measures it."""

from playwright.sync_api import expect

PHONE = {"width": 390, "height": 700}


def wait_until_whole(page):
    """Wait for the styles, the script and the slow panels.

    After a click, `expect` finds the next page's text before any of them has arrived, while the
    browser still shows nothing. Call this before measuring the page or relying on its script.
    """
    page.wait_for_load_state()
    expect(page.locator("[data-from]")).to_have_count(0)


def width(page):
    wait_until_whole(page)
    return page.evaluate("() => document.documentElement.scrollWidth")


def on_screen(locator):
    """Whether all of it lies between the screen's sides."""
    box = locator.bounding_box()
    return box["x"] >= 0 and box["x"] + box["width"] <= locator.page.viewport_size["width"]
