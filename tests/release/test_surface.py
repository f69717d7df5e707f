"""A program written against a release keeps working: nothing public is removed or changed."""

import pytest

from tools import write_reference, write_surface

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def offered(dumps):
    return write_surface.surface(dumps)


def test_all_that_was_promised_is_still_offered(offered):
    assert sorted(write_surface.promised() - offered) == []


def test_nothing_becomes_public_by_accident(offered):
    assert sorted(offered - write_surface.promised()) == [], "to promise these, run `make docs`"


def test_the_reference_pages_are_current():
    stale = [
        path.name for path, text in write_reference.pages().items() if path.read_text() != text
    ]
    assert stale == [], "run `make docs`"
