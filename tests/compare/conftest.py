import pytest

from tests.training.conftest import line_of, recorded

__all__ = ["line_of", "recorded"]


@pytest.fixture
def diff(recorded, warehouse):
    """Records two programs. The saved query must say what the command does."""

    def compare(old, new):
        for name, program in ("old", old), ("new", new):
            with recorded(name):
                program()
        report = warehouse.diff("old", "new")
        [row] = warehouse.query("first_divergence", baseline="old", candidate="new").dicts()
        origin = report.origin or {}
        assert (row["verdict"], row["step"]) == (report.verdict, origin.get("step"))
        assert (row["layer"], row["line"]) == (origin.get("layer"), origin.get("line"))
        return report

    return compare
