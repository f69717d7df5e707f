"""Generated programs with planted faults, against a plain numpy evaluation of each."""

import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from tests.explain import generated
from tfdbg_sql import Warehouse

pytestmark = pytest.mark.slow

SEEDS = range(24)
ARITHMETIC = {
    "Mul": np.multiply,
    "AddV2": np.add,
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Cos": np.cos,
    "Placeholder": np.asarray,
}


def record(folder, recorder, mode, seeds):
    """A warehouse with a run for each seed."""
    command = [sys.executable, "-m", generated.__name__, folder, recorder, mode]
    subprocess.run(
        [*command, str(seeds.start), str(len(seeds))],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TF_NUM_INTEROP_THREADS": "-1"},  # The same order of traces each time.
        check=True,
    )
    warehouse = Warehouse(folder / "generated.duckdb")
    warehouse.ingest(folder)
    return warehouse


@pytest.fixture(scope="module", params=["tensorflow", "ours"])
def recorded(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return record(folder, request.param, "FULL_TENSOR", SEEDS), request.param


def test_the_programs_have_several_faults_and_every_construct():
    sources = [generated.program(seed) for seed in SEEDS]
    for construct in ("for turn", "if ", "= part", "memory.assign", "\n\ndef step"):
        assert sum(construct in source for source in sources) >= 5, construct
    origins = [generated.expected_origins(source) for source in sources]
    assert [] in origins
    assert sum(bool(found and found[0].iteration) for found in origins) >= 3


def test_the_origin_is_the_earliest_birth_that_reaches_the_harm(recorded):
    assert_origins(*recorded)


def test_that_holds_under_xla(tmp_path):
    assert_origins(record(tmp_path, "ours-xla", "FULL_NUMERICS", SEEDS[1:4]), "ours-xla")


def assert_origins(warehouse, recorder):
    for row in warehouse.sql("FROM origins"):
        seed = int(row["run"])
        expected = generated.expected_origins(generated.program(seed))
        found = row["op_type"], row["line"], row["step"], row["iteration"]
        if recorder == "tensorflow" and generated.is_eager(seed):  # Nothing marks its steps.
            found, expected = found[:2], [birth[:2] for birth in expected]
        assert row["verdict"] == ("found" if expected else "clean"), row
        assert not expected or found in expected, row


def test_numpy_gets_each_tensor_from_its_sources(recorded):
    warehouse, checked = recorded[0], 0
    for run in (str(seed) for seed in SEEDS if not generated.is_eager(seed)):
        rows = warehouse.sql("FROM tensor_values WHERE run = $run", {"run": run})
        values = {row["tensor_id"]: row for row in rows if row["elements"] is not None}
        sources = defaultdict(list)
        for edge in warehouse.query("tensor_edges", run=run, step=1):
            if edge["basis"] != "inferred: by order of tracing":  # Which says that it is a guess.
                sources[edge["tensor_id"]].append(values[edge["source_tensor_id"]]["elements"])
        for tensor_id, inputs in sources.items():
            compute = ARITHMETIC.get(values[tensor_id]["op_type"])
            if compute and len(inputs) == getattr(compute, "nin", 1):
                with np.errstate(all="ignore"):
                    expected = compute(*inputs)
                np.testing.assert_allclose(values[tensor_id]["elements"], expected, 1e-4, 1e-5)
                checked += 1
    assert checked > 1500
