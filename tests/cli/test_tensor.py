import json

import numpy as np
import pytest

from tests import scenarios
from tests.commands import answer, refusal, run
from tests.versions import MISSING_DTYPES

pytestmark = pytest.mark.slow

ARRAYS = json.loads((scenarios.DUMPS / "dtypes.json").read_text())
MATRICES = [name for name in ARRAYS if name.endswith("_matrix") and name != "string_matrix"]


@pytest.fixture(scope="module")
def shared(warehouse_of):
    return warehouse_of("dtypes_graph", "loop_v2", "towers_eager", "log_of_zero")


@pytest.mark.parametrize("name", [*MATRICES, "bfloat16_scalar", "float16_empty", "int4_rank7"])
def test_every_dtype_is_saved_exactly_without_pickle(shared, tmp_path, name):
    command = "tensor", "dtypes_graph", name, "--out", tmp_path / "x.npy"
    if ARRAYS[name]["dtype"] in MISSING_DTYPES:
        assert "upgrade the package ml-dtypes" in refusal(shared, *command)
        return
    done = run(shared, *command)
    saved, expected = np.load(tmp_path / "x.npy", allow_pickle=False), ARRAYS[name]
    assert list(saved.shape) == expected["shape"]
    if "has no such type" in done.stderr:
        numbers = [float(number) for number in expected["values"]]
        assert repr(saved.astype(float).ravel().tolist()) == repr(numbers)
    else:
        assert saved.tobytes().hex() == expected["bytes_hex"]
        assert saved.dtype.name == expected["dtype"].removeprefix("q")


def test_strings_are_pickled_only_when_they_must_be(shared, tmp_path):
    out = tmp_path / "x.npy"
    run(shared, "tensor", "dtypes_graph", "string_scalar", "--out", out)
    assert np.load(out, allow_pickle=False).item() == b"\xff\xfe\x00z"
    done = run(shared, "tensor", "dtypes_graph", "string_trailingnul", "--out", out)
    assert "allow_pickle" in done.stderr
    assert np.load(out, allow_pickle=True).item() == b"end\x00"


def test_a_value_is_printed_with_its_statistics(shared):
    text = run(shared, "tensor", "dtypes_graph", "float32_matrix").stdout
    assert "nan_count 1, pos_inf_count 1, neg_inf_count 1" in text
    assert "nan  inf -inf]]" in text
    report = answer(shared, "tensor", "dtypes_graph", "bfloat16_matrix:0")
    assert report["elements"] == [[-1.5, 0, 0.10009765625], ["NaN", "Infinity", "-Infinity"]]
    assert answer(shared, "tensor", "dtypes_graph", "complex64_scalar")["elements"] == [1, -2]


def test_a_loop_value_by_iteration(shared):
    assert shared.tensor("loop_v2", "next_x", iteration=4) == pytest.approx(5.575678)


def test_an_eager_value_equals_numpys(shared):
    rng = np.random.default_rng(20)  # As in tests/programs/two_towers.py.
    _, item_kernel = rng.normal(0, 0.5, (2, 3, 4))
    _, items = rng.normal(size=(2, 5, 3))
    value = shared.tensor("towers_eager", "Tanh", step=0, line=19, file="two_towers.py")
    np.testing.assert_allclose(value, np.tanh(items @ item_kernel), atol=1e-6)
    tensor_id = shared.tensor_info("towers_eager", "Tanh", step=0, line=19)["tensor_id"]
    assert answer(shared, "tensor", "towers_eager", "--id", tensor_id)["elements"] == value.tolist()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("towers_eager Tanh", "12 tensors match; choose with --step (0 to 5), --line (18, 19)"),
        ("loop_v2 next_x", "--iteration (0, 1, 2, 3, 4)"),
        ("loop_v2 next_x --iteration 9", "it has --iteration 0, 1, 2, 3, 4"),
        ("towers_eager Tnah", "did you mean 'Tanh'"),
        ("log_of_zero Log --step 5", "--mode FULL_TENSOR"),
        ("towers_eager VarHandleOp --line 12", "it is a resource"),
    ],
)
def test_no_tensor_is_picked_in_silence(shared, arguments, complaint):
    assert complaint in refusal(shared, "tensor", *arguments.split())
