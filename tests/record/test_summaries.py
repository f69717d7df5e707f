import numpy as np
import pytest
import tensorflow as tf

from tests.record.dumps import Dump, recording

RANDOM = np.random.default_rng(6)
ARRAYS = {
    "ordinary": RANDOM.normal(size=(5, 7)).astype("float32"),
    "mixed": np.array([[np.nan, np.inf, -np.inf, 0.0], [-np.inf, 2.5, -1.0, -0.0]], "float32"),
    "nothing finite": np.array([np.nan, np.inf], "float32"),
    "empty": np.zeros((3, 0), "float32"),
    "scalar": np.array(-3.5, "float64"),
    "squares overflow float32": np.array([3e38, -3e38, 1e30], "float32"),
    "far from zero": 1e9 + RANDOM.normal(size=100),
    "sum overflows float16": np.full(100, 6e4, "float16"),
    "bfloat16": RANDOM.normal(size=9).astype(tf.bfloat16.as_numpy_dtype),
    "rank 7": RANDOM.normal(size=(2, 1, 3, 1, 2, 4, 5)).astype("float32"),
}


def by_numpy(array):
    """FULL_NUMERICS without its id."""
    x = array.astype("float64").ravel()
    finite = x[np.isfinite(x)]
    counts = [x == -np.inf, x == np.inf, np.isnan(x), finite < 0, finite == 0, finite > 0]
    statistics = [f(finite) if finite.size else np.nan for f in (np.min, np.max, np.mean, np.var)]
    header = [-1, tf.as_dtype(array.dtype).as_datatype_enum, array.ndim, array.size]
    return [*header, *map(np.sum, counts), *statistics, *[*array.shape[-6:], *[0] * 6][:6]]


@pytest.mark.parametrize("array", ARRAYS.values(), ids=ARRAYS)
def test_full_numerics_equals_numpy(tmp_path, array):
    def negate(x):
        return -x

    with recording(tmp_path):
        negate(tf.constant(array))
        tf.function(negate)(array)
        tf.function(negate, input_signature=[tf.TensorSpec(None, array.dtype)])(array)
    dump = Dump(tmp_path)

    for summaries, count, expected in (
        (dump.summaries("_EagerConst") + dump.traced("x"), 3, by_numpy(array)),
        (dump.summaries("Neg") + dump.traced("Neg"), 3, by_numpy(-array)),
    ):
        assert len(summaries) == count
        for summary in summaries:
            np.testing.assert_allclose(summary[1:], expected, rtol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    "mode", ["NO_TENSOR", "CURT_HEALTH", "CONCISE_HEALTH", "FULL_HEALTH", "SHAPE", "FULL_TENSOR"]
)
def test_other_modes_hold_what_tensorflow_records(tmp_path, mode):
    def program():
        def model(x):
            return tf.argmax(tf.exp(x) * 2.0), tf.sqrt(x)

        model(tf.constant(ARRAYS["mixed"]))
        tf.function(model)(ARRAYS["mixed"])

    def contents(folder):
        dump = Dump(folder)
        eager = [
            [tf.make_ndarray(t) for t in dump.ran(op)[0].execution.tensor_protos if t.dtype]
            for op in ("Exp", "Mul", "ArgMax", "Sqrt")
        ]
        return eager, {t.op_name: t.values for t in dump.traces if t.op_type != "Placeholder"}

    with recording(tmp_path / "ours", mode=mode):
        program()
    tf.debugging.experimental.enable_dump_debug_info(str(tmp_path / "theirs"), mode, -1)
    program()
    tf.debugging.experimental.disable_dump_debug_info()

    ours, theirs = contents(tmp_path / "ours"), contents(tmp_path / "theirs")
    assert {"Exp", "mul", "Sqrt"} <= set(theirs[1])
    np.testing.assert_equal(ours, theirs)
