import numpy as np
import pytest

from tfdbg_sql.dump.statistics import health_of


@pytest.mark.parametrize("size", [0, 1, 7, 600, 200_000])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32", "bool"])
def test_health_equals_numpys(size, dtype):
    rng = np.random.default_rng(size)
    tensors = (rng.normal(3, 50, (4, size)) * rng.integers(0, 2, (4, size))).astype(dtype)
    if dtype.startswith("float"):
        tensors[1, ::3], tensors[1, 1::5], tensors[1, 2::7] = np.nan, np.inf, -np.inf
        tensors[2, : size // 2] = np.nan
        tensors[3] = np.inf
    columns = {
        name: values.to_pylist() for name, values in health_of(tensors, np.arange(4)).items()
    }
    for row, tensor in enumerate(tensors.astype(np.float64)):
        finite = tensor[np.isfinite(tensor)]
        expected = {
            "has_nonfinite": len(finite) < size,
            "nan_count": np.isnan(tensor).sum(),
            "pos_inf_count": np.isposinf(tensor).sum(),
            "neg_inf_count": np.isneginf(tensor).sum(),
            "neg_count": (finite < 0).sum(),
            "zero_count": (finite == 0).sum(),
            "pos_count": (finite > 0).sum(),
        }
        measures = {"min_value": np.min, "max_value": np.max, "mean": np.mean, "variance": np.var}
        expected |= {
            n: pytest.approx(f(finite)) if len(finite) else None for n, f in measures.items()
        }
        assert {name: columns[name][row] for name in expected} == expected


def test_the_mean_of_huge_doubles_does_not_overflow():
    assert health_of(np.full((1, 4), 1e308), np.arange(1))["mean"].to_pylist() == [1e308]
