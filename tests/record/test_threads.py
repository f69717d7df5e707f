"""Ops that a library runs in threads of its own stand on the user's line all the same."""

import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parent / "programs" / "mirrored_fit.py"


@pytest.mark.slow
@pytest.mark.parametrize("recorder", ["ours", "tensorflow"])
def test_replicas_have_the_line_that_set_them_going(tmp_path, warehouse, recorder):
    dump = tmp_path / "dump"
    record = ["-m", "tfdbg_sql", "record", "--db", tmp_path / "own.duckdb", "--dump", dump]
    command = [*record, PROGRAM] if recorder == "ours" else [PROGRAM, dump]
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    warehouse.ingest(dump)
    rows = warehouse.sql(
        """
        SELECT DISTINCT op_type, split_part(coalesce(forward_code, code), '# ', 2) FROM tensors
        WHERE op_type IN ('Tanh', 'TanhGrad', 'Softplus', 'Elu', 'Erf') OR line IS NULL
           OR (op_type, phase) = ('Mean', 'loss')
        """
    )

    # TensorFlow's recorder hears no other thread, and writes nothing of the line of `strategy.run`.
    # Nor does it know where a layer was made.
    expected = {
        ("Tanh", "fit"),
        ("TanhGrad", "fit"),
        ("Tanh", "predict"),
        ("Softplus", "eager fit"),
    }
    expected |= {("Elu", "call")}
    if recorder == "ours":
        expected = {(op_type, "made") for op_type, _ in expected} | {("Erf", "start")}
    assert set(rows.tuples()) == expected | {("Mean", "fit"), ("Mean", "eager fit")}
