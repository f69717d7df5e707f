"""The committed dumps, unpacked and ingested once for the whole test run."""

import signal

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests import scenarios
from tfdbg_sql import Warehouse

# No test may fail because the machine is busy.
settings.register_profile("untimed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("untimed")


@pytest.fixture(scope="session", autouse=True)
def _children_heed_ctrl_c():
    """A shell's background job ignores SIGINT, and so would every process that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)`: a path that `make` has filled. Parallel workers share it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if base.name.startswith("popen-") else base

    def path_of(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                make(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return path_of


@pytest.fixture(scope="session")
def dumps(made_once):
    """A folder with one folder for each dump. Copy a dump before you change it."""
    return made_once("dumps", scenarios.unpack)


@pytest.fixture(scope="session")
def warehouse_of(tmp_path_factory, dumps):
    """`warehouse_of("log_of_zero", ...)`: a shared warehouse that holds at least these dumps.

    A run is named as its dump, and further runs of a dump `name-2` and so on. Only read from it.
    """
    warehouse = Warehouse(tmp_path_factory.mktemp("shared") / "shared.duckdb")
    ingested = set()

    def holding(*names):
        for name in names:
            if name == "live_finished":
                raise ValueError("it would extend live_midrun: ingest it into a file of your own")
            if name not in ingested:
                warehouse.ingest(dumps / name, name=name)
                ingested.add(name)
        return warehouse

    return holding


@pytest.fixture
def warehouse(tmp_path):
    """A warehouse of the test's own, whose file does not exist yet."""
    return Warehouse(tmp_path / "test.duckdb")
