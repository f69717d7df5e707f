"""What the recorder of a release wrote gives the answers that follow from its program."""

from pathlib import Path

import pytest

from tests.release import formats, recordings
from tfdbg_sql import Warehouse

pytestmark = pytest.mark.slow

ARCHIVES = sorted(recordings.FOLDER.glob("*.tar.xz"))
_LINES = Path(__file__).with_name("zero_price.py").read_text().splitlines()
[ORIGIN_LINE] = (number for number, line in enumerate(_LINES, 1) if line.endswith("# origin"))


def assert_origin(warehouse, run):
    report = warehouse.explain(run)
    found = report.verdict, report.origin.op_type, report.origin.step, report.origin.line
    assert found == ("found", "Log", 5, ORIGIN_LINE)


def assert_training(warehouse, run):
    """Each of the three weights begins at 1, and each step halves it."""
    origin = warehouse.explain(run).origin
    assert (origin.layer, origin.rows) == ("log_price", [2])
    losses = f"SELECT value FROM scalars WHERE run = '{run}' AND name = 'loss' ORDER BY step"
    assert warehouse.sql(losses).tuples()[:5] == [
        (pytest.approx(9 / 4**step, rel=1e-5),) for step in range(5)
    ]
    norms = f"SELECT layer, weight_norm FROM weight_steps WHERE run = '{run}' AND step = 0"
    assert warehouse.sql(norms).tuples() == [("total", pytest.approx(3**0.5))]


def test_every_format_of_the_recorder_is_kept():
    from tfdbg_sql.record.tracing import FORMAT

    assert [archive.name for archive in ARCHIVES] == [f"{n + 1}.tar.xz" for n in range(FORMAT)]


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name[0])
def test_it_is_ingested_whole(archive, tmp_path, warehouse):
    expected = formats.unpack(archive, tmp_path / "kept")
    runs = warehouse.ingest(tmp_path / "kept").runs
    assert runs
    assert formats.digests(warehouse, expected["columns"]) == expected["digests"]
    for run in runs:
        assert not run.losses
        assert_origin(warehouse, run.name)
        if archive != ARCHIVES[0]:  # Format 1 noted nothing of training.
            assert_training(warehouse, run.name)


@pytest.mark.parametrize("name", ["warehouse.duckdb", "lake"])
@pytest.mark.parametrize(
    "version", sorted(formats.FOLDER.glob("*.tar.xz"))[1:], ids=lambda a: a.name[:4]
)
def test_it_keeps_its_answers_in_a_kept_warehouse_and_lake(version, name, tmp_path):
    formats.unpack(version, tmp_path)
    for run in recordings.RECIPES:
        assert_origin(Warehouse(tmp_path / name), run)
        assert_training(Warehouse(tmp_path / name), run)
