import shutil

import pytest

from tests.reliability.garbling import Trials, record_noted
from tests.reliability.rows import Warehouses


@pytest.fixture(scope="session")
def warehouses(tmp_path_factory):
    return Warehouses(tmp_path_factory.mktemp("warehouses"))


@pytest.fixture(scope="session")
def noted(made_once):
    """A folder with the dumps of programs/noted.py."""
    return made_once("noted", record_noted)


@pytest.fixture(scope="session")
def trials(noted, tmp_path_factory):
    return Trials(noted, tmp_path_factory.mktemp("baselines"))


@pytest.fixture
def empty(warehouses):
    """A warehouse without runs."""
    warehouse = warehouses.new()
    yield warehouse
    warehouse.path.unlink()


@pytest.fixture
def dump(dumps, tmp_path):
    """A dump of the test's own, with graphs, traces and executions."""
    return shutil.copytree(
        dumps / "log_of_zero", tmp_path / "log_of_zero", copy_function=shutil.copy
    )


@pytest.fixture(scope="session")
def whole(warehouses, dumps):
    """The digest of that dump."""
    return warehouses.digest_of(dumps / "log_of_zero")
