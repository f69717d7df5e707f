"""The committed dumps, unpacked and ingested once for the whole test run."""

import gc
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests import scenarios
from tfdbg_sql import Warehouse
from tfdbg_sql.api import verdicts

_AT_ONCE = 24

# No test may fail because the machine is busy.
settings.register_profile("untimed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("untimed")


@pytest.fixture(scope="session", autouse=True)
def _children_heed_ctrl_c():
    """A shell's background job ignores SIGINT, and so would every process that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module", autouse=True)
def _earlier_objects_set_aside():
    """Or each search for garbage, and each recording, would go through all of TensorFlow."""
    gc.collect()
    gc.freeze()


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
    ingested, held, opening = set(), warehouse, ExitStack()

    def holding(*names):
        nonlocal held
        missing = [name for name in dict.fromkeys(names) if name not in ingested]
        if "live_finished" in missing:
            raise ValueError("it would extend live_midrun: ingest it into a file of your own")
        if not missing:
            return held
        opening.close()
        # Together they take a third of the time, but a folder within a dump would give its name.
        flat = [name for name in missing if all(map(Path.is_file, (dumps / name).iterdir()))]
        if flat:
            warehouse.ingest(*(dumps / name for name in flat))
        for name in (name for name in missing if name not in flat):
            warehouse.ingest(dumps / name, name=name)
        ingested.update(missing)
        held = opening.enter_context(warehouse.open())  # To open it costs as much as a question.
        return held

    with opening:
        yield holding


@pytest.fixture(autouse=True)
def _ingest_ahead(request):
    """The dumps of a table of cases are ingested some twenty at a time."""
    if "case" in request.fixturenames and "warehouse_of" in request.fixturenames:
        own = [item for item in request.session.items if item.function is request.function]
        first = own.index(request.node) // _AT_ONCE * _AT_ONCE
        cases = (item.callspec.params["case"] for item in own[first : first + _AT_ONCE])
        request.getfixturevalue("warehouse_of")(*(case["dump"] for case in cases))


@pytest.fixture
def warehouse(tmp_path):
    """A warehouse of the test's own, whose file does not exist yet."""
    return Warehouse(tmp_path / "test.duckdb")


@pytest.fixture
def unjudged(monkeypatch):
    """Ingests do not ask the rules of `check` ahead, which would take much of a test's time."""
    monkeypatch.setattr(verdicts, "_store_findings", lambda run: None)
