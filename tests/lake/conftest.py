import pytest

from tfdbg_sql import Warehouse


@pytest.fixture
def lake(tmp_path):
    """A lake of the test's own, whose folder does not exist yet."""
    return Warehouse(tmp_path / "lake")
