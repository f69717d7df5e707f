from collections import defaultdict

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
LARGE = RANDOM.normal(size=(90, 100)).astype("float32")
SPOILT = np.where(abs(LARGE) > 3, np.sign(LARGE) * np.inf, np.where(LARGE > 2.5, np.nan, LARGE))
ARRAYS |= {
    "large": np.maximum(LARGE, -0.5) * (LARGE < 1),
    "large, spoilt": SPOILT,
    "large, all alike": np.full(9000, 0.1, "float32"),
    "large, all infinite": np.full(9000, np.inf, "float32"),
    "large, far from zero": LARGE + 1000,
    "large, squares overflow": LARGE * np.float32(1e30),
    "large, squares underflow": LARGE * np.float32(1e-25),
    "large float16": (LARGE * 1e4).astype("float16"),
    "large int32": (LARGE * 1e8).astype("int32"),
    "large bool": LARGE > 1,
    "few int64": np.array([[3, -(2**40)], [0, 7]]),
    "few bool": np.array([True, False]),
    "uint8": np.arange(200, dtype="uint8"),
}
COUNTS = "neg_inf_count pos_inf_count nan_count neg_count zero_count pos_count"


def by_numpy(array):
    x = array.astype("float64").ravel()
    finite = x[np.isfinite(x)]
    counts = [x == -np.inf, x == np.inf, np.isnan(x), finite < 0, finite == 0, finite > 0]
    facts = dict(zip(COUNTS.split(), map(np.sum, counts), strict=True))
    facts |= {"dtype": tf.as_dtype(array.dtype).name, "shape": list(array.shape)}
    if not finite.size:
        return facts | dict.fromkeys(("min_value", "max_value", "mean", "variance"))
    # Large float32 tensors are summed in float32.
    near = {"rel": 1e-4, "abs": 1e-6 * finite.std()} if x.size > 8192 else {"rel": 1e-7, "abs": 0}
    facts |= {"min_value": finite.min(), "max_value": finite.max()}
    variance = pytest.approx(finite.var(), rel=near["rel"], abs=1e-25 * finite.mean() ** 2)
    return facts | {"mean": pytest.approx(finite.mean(), **near), "variance": variance}


def projection_of(array):
    x = array.astype("float64").ravel()
    if not x.size or not np.isfinite(x).all():
        return None
    weights = [5063 * (at % 8144 + 1) ** 3 % 8191 * 2 / 8191 - 1 for at in range(x.size)]
    return pytest.approx(x @ weights / x.size**0.5, abs=1e-5 * abs(x).max())


def turned(x):
    return tf.reverse(x, [0] if x.shape.rank != 0 else [], name="turned")


WAYS = {
    "eager": lambda array: turned(tf.constant(array)),
    "graph": lambda array: tf.function(turned)(array),
    "any shape": lambda array: of_any_size(array)(array),
    "xla": lambda array: of_any_size(array, jit_compile=True)(array),
}


def of_any_size(array, **options):
    signature = [tf.TensorSpec([None] * array.ndim, array.dtype)]
    return tf.function(turned, input_signature=signature, **options)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_the_default_mode_equals_numpy(tmp_path, warehouse, way):
    with recording(tmp_path / "run"):
        for array in ARRAYS.values():
            WAYS[way](array)
    warehouse.ingest(tmp_path / "run")
    rows = warehouse.sql("FROM tensors WHERE op_type = 'ReverseV2' ORDER BY tensor_id").dicts()

    assert warehouse.sql("FROM raw_tensors").dicts() == []
    assert [run["mode"] for run in warehouse.runs()] == ["FULL_NUMERICS"]
    for row, (name, array) in zip(rows, ARRAYS.items(), strict=True):
        expected = by_numpy(array)
        assert {column: row[column] for column in expected} == expected, name
        assert row["projection"] == projection_of(np.flip(array, [0][: array.ndim])), name
        assert (row["blob_id"] is not None) == (array.size <= 32), name
        if array.size <= 32:
            kept = warehouse.tensor("run", tensor_id=row["tensor_id"])
            np.testing.assert_equal(
                kept.astype(float), np.flip(array, [0][: array.ndim]).astype(float)
            )


@pytest.mark.slow
@pytest.mark.parametrize("jit_compile", [False, True], ids=["plain", "xla"])
def test_results_layer_outputs_and_weights_have_a_projection(tmp_path, warehouse, jit_compile):
    weights = tf.Variable(LARGE.T)

    @tf.function(jit_compile=jit_compile)
    def model(x):
        with tf.name_scope("layer"):
            x = tf.tanh(tf.matmul(x, weights, name="inner"), name="output")
        return tf.exp(tf.abs(x, name="between"), name="last")

    with recording(tmp_path / "run"):
        result = model(LARGE).numpy()
    warehouse.ingest(tmp_path / "run")
    found = dict(warehouse.sql("SELECT op_name, projection FROM traces").tuples())

    assert found["layer/inner/ReadVariableOp"] == projection_of(LARGE.T)
    assert found["layer/output"] == projection_of(np.tanh(LARGE @ LARGE.T))
    assert found["last"] == projection_of(result)
    assert found["layer/inner"] is found["between"] is None


def test_diff_finds_where_two_runs_part_in_nothing_but_order(tmp_path, warehouse):
    for axis in 0, 1:
        with recording(tmp_path / f"axis{axis}"):
            tf.function(lambda x: x * 2)(np.flip(LARGE, axis))
        warehouse.ingest(tmp_path / f"axis{axis}")

    assert warehouse.diff("axis0", "axis1").origin["op_name"] == "x"


@pytest.mark.slow
@pytest.mark.parametrize("rows", [90, None])
def test_tensors_that_are_measured_by_way_of_another_equal_numpy(tmp_path, warehouse, rows):
    def program(x):
        tiled = tf.tile(x[:, :7], [2, 30], name="tiled")
        return {
            "negated": tf.negative(x, name="negated"),
            "summed": tf.reduce_sum(x[None], 0, name="summed"),
            "swapped": tf.transpose(x, name="swapped"),
            "negated_row": tf.negative(x[1], name="negated_row"),
            "twice": tf.negative(tf.negative(x), name="twice"),
            "flat": tf.reshape(tf.negative(x), [-1], name="flat"),
            "tiled": tiled,
            "scaled": tf.multiply(tiled, 3e38, name="scaled"),
            "spread": tf.broadcast_to(x[0], [2, tf.shape(x)[0], 100], name="spread"),
        }

    with recording(tmp_path / "run"):
        function = tf.function(program, input_signature=[tf.TensorSpec([rows, 100])])
        steps = [function(x) for x in (LARGE, SPOILT.astype("float32"), LARGE + 1000)]
    warehouse.ingest(tmp_path / "run")

    found = {(row["step"], row["op_name"]): row for row in warehouse.sql("FROM traces")}
    for step, results in enumerate(steps):
        for name, result in results.items():
            expected = by_numpy(result.numpy())
            assert {column: found[step, name][column] for column in expected} == expected, name


def test_a_rearranged_tensor_has_its_own_shape_and_elements(tmp_path, warehouse):
    signature = [tf.TensorSpec([None, None])]
    with recording(tmp_path / "run"):
        transpose = tf.function(
            lambda x: tf.transpose(x, name="swapped"), input_signature=signature
        )
        for array in LARGE, LARGE[:2, :3]:
            transpose(array)
    warehouse.ingest(tmp_path / "run")
    large, _ = warehouse.sql("FROM tensors WHERE op_name = 'swapped' ORDER BY step")

    assert (large["max_value"], large["shape"]) == (LARGE.max(), [100, 90])
    np.testing.assert_equal(warehouse.tensor("run", "swapped", step=1), LARGE[:2, :3].T)


@pytest.mark.parametrize("is_function", [False, True])
def test_strings_and_complex_numbers(tmp_path, warehouse, is_function):
    def program(words, waves):
        return tf.strings.upper(words), tf.math.conj(waves)

    with recording(tmp_path / "run"):
        run = tf.function(program) if is_function else program
        run(tf.constant(["a", "b" * 300]), tf.constant(np.ones(40, "complex64")))
    warehouse.ingest(tmp_path / "run")

    assert list(warehouse.tensor("run", "StringUpper")) == [b"A", b"B" * 256 + b"..."]
    waves = warehouse.sql("SELECT dtype, shape FROM tensors WHERE op_type = 'Conj'")
    assert waves.tuples() == [("complex64", [40])]


def test_an_integer_that_a_float_cannot_hold_is_not_kept_wrongly(tmp_path, warehouse):
    array = np.array([2**62 + 1])
    with recording(tmp_path / "run"):
        for way in "graph", "any shape":
            WAYS[way](array)
    warehouse.ingest(tmp_path / "run")
    rows = warehouse.sql("FROM tensors WHERE op_name = 'turned' ORDER BY tensor_id").dicts()

    assert warehouse.tensor("run", tensor_id=rows[0]["tensor_id"]) == array
    assert rows[1]["blob_id"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "mode", ["NO_TENSOR", "CURT_HEALTH", "CONCISE_HEALTH", "FULL_HEALTH", "SHAPE", "FULL_TENSOR"]
)
def test_other_modes_hold_what_tensorflow_records(tmp_path, mode):
    def program(jit_compile=False):
        def model(x):
            return tf.argmax(tf.exp(x) * 2.0), tf.sqrt(x)

        model(tf.constant(ARRAYS["mixed"]))
        for name in "mixed", "large, spoilt":
            tf.function(model, jit_compile=jit_compile)(ARRAYS[name])

    def contents(folder):
        dump = Dump(folder)
        eager = [
            [tf.make_ndarray(t) for t in dump.ran(op)[0].execution.tensor_protos if t.dtype]
            for op in ("Exp", "Mul", "ArgMax", "Sqrt")
        ]
        traces = defaultdict(list)
        for trace in dump.traces:
            if trace.op_type != "Placeholder":
                traces[trace.op_name].append(trace.values)
        return eager, dict(traces)

    with recording(tmp_path / "ours", mode=mode):
        program()
    with recording(tmp_path / "compiled", mode=mode):
        program(jit_compile=True)
    tf.debugging.experimental.enable_dump_debug_info(str(tmp_path / "theirs"), mode, -1)
    program()
    tf.debugging.experimental.disable_dump_debug_info()

    ours, theirs = contents(tmp_path / "ours"), contents(tmp_path / "theirs")
    assert {"Exp", "mul", "Sqrt"} <= set(theirs[1])
    np.testing.assert_equal(ours, theirs)
    np.testing.assert_equal(contents(tmp_path / "compiled"), theirs)
