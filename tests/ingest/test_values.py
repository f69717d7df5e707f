"""Every dtype comes back exactly, in Python and in SQL."""

import json
import math

import numpy as np
import pytest

from tests import scenarios
from tests.versions import MISSING_DTYPES
from tfdbg_sql.dump.tensors import to_array

ARRAYS = json.loads((scenarios.DUMPS / "dtypes.json").read_text())
WHICH = {
    "dtypes_graph": "op_type = 'Reshape' AND kind = 'graph'",
    "dtypes_eager": "op_type = 'Reshape'",
}


@pytest.mark.parametrize("run", WHICH)
def test_every_array_comes_back_exactly(warehouse_of, run):
    rows = warehouse_of(run).sql(
        "SELECT dtype, shape, content, elements FROM tensor_values "
        f"JOIN tensor_blobs USING (run_id, blob_id) WHERE run = '{run}' AND {WHICH[run]} "
        "ORDER BY tensor_id"
    )
    expected = sorted(ARRAYS.items(), key=lambda item: item[1]["order"])
    assert len(expected) == 232
    for (dtype, shape, content, elements), (name, array) in zip(
        rows.tuples(), expected, strict=True
    ):
        # The eager recorder goes through numpy, and so writes qint8 as int8.
        written = array["dtype"].removeprefix("q") if run == "dtypes_eager" else array["dtype"]
        assert (dtype, shape) == (written, array["shape"])
        if dtype in MISSING_DTYPES:
            continue
        value = to_array(dtype, shape, content)
        assert list(value.shape) == shape
        if dtype == "string":
            assert list(value.flat) == strings_of(name)
        else:
            assert value.tobytes().hex() == array["bytes_hex"]
        if dtype == "string" or dtype.startswith("complex"):
            assert elements is None
        else:
            assert [exact(element) for element in elements] == [exact(v) for v in array["values"]]


def strings_of(name):
    six = [b"\xff\xfe\x00z", b"", b"a", "é€".encode(), b"x" * 200, b"end\x00"]
    forms = {"zero": six[1:2], "empty": [], "equal": six[:1] * 64, "trailingnul": six[5:]}
    return {**forms, "matrix": six, "rank7": six}.get(name.removeprefix("string_"), six[:1])


def exact(number):
    number = float(number)
    return "nan" if math.isnan(number) else number.hex()


def test_equal_values_are_stored_once(warehouse_of):
    [(values, blobs, contents)] = (
        warehouse_of("log_of_zero_full_tensor")
        .sql(
            "SELECT (SELECT count(*) FROM tensor_values WHERE run_id = r.run_id), count(*), "
            "count(DISTINCT content) FROM runs AS r JOIN tensor_blobs USING (run_id) "
            "WHERE name = 'log_of_zero_full_tensor' GROUP BY r.run_id"
        )
        .tuples()
    )
    assert values > blobs == contents


def test_a_shape_beyond_rank_six_leaves_its_first_dimensions_unknown(warehouse_of):
    rows = warehouse_of("shape_rank7").sql(
        "SELECT op_name, shape FROM tensors WHERE run = 'shape_rank7' AND op_type = 'Neg' "
        "AND op_name IN ('scalar', 'zero_last', 'rank7') ORDER BY 1"
    )
    assert rows.tuples() == [
        ("rank7", [None, 3, 4, 5, 6, 7, 8]),
        ("scalar", []),
        ("zero_last", [2, 3, 0]),
    ]


def test_a_tensor_that_does_not_line_up_with_the_outputs_gets_no_slot(warehouse_of):
    rows = warehouse_of("misaligned").sql(
        "SELECT output_slot, value FROM tensors "
        "WHERE run = 'misaligned' AND op_type = 'TensorListPopBack' AND kind = 'eager' "
        "ORDER BY tensor_id"
    )
    assert rows.tuples() == [(0, None), (1, None), (None, np.float32(2.0))]
