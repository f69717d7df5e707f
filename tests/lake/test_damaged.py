"""A lake that was copied badly, and one that is named by a file URL."""

import pytest

from tfdbg_sql import IngestError, Warehouse

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("folder", ["internal/traces", "tensor_blobs"])
def test_a_file_cut_short_costs_only_its_run(warehouse_of, warehouse, tmp_path, folder):
    names = "log_of_zero_full_tensor", "loop_v2"
    exported = warehouse_of(*names).export(tmp_path / "lake", *names).runs
    [broken] = (run.run_id for run in exported if run.name == names[0])
    [file] = (tmp_path / "lake" / folder / f"run_id={broken}").iterdir()
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(IngestError) as refusal:
        warehouse.ingest(tmp_path / "lake")
    assert str(refusal.value).startswith(f"{file} is damaged; copy")
    assert [run["name"] for run in warehouse.runs()] == ["loop_v2"]


def test_a_file_url_is_decoded(tmp_path):
    assert Warehouse((tmp_path / "my lake").as_uri()).path == tmp_path / "my lake"
