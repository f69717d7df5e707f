import pytest

from tests.training.conftest import line_of, recorded
from tfdbg_sql.api import verdicts

__all__ = ["line_of", "recorded"]


@pytest.fixture
def unjudged(monkeypatch):
    """Ingests do not ask the rules of `check`, which would take most of a comparison's time."""
    monkeypatch.setattr(verdicts, "_store_findings", lambda run: None)
