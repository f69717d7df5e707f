"""The traces of the default mode travel in bundles, and arrive one by one."""

import io
import zlib

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorflow.python.debug.lib import debug_events_reader

from tests import wire
from tests.record.dumps import recording
from tests.record.test_summaries import projection_of
from tfdbg_sql.dump import bundles
from tfdbg_sql.dump.decoding import decode
from tfdbg_sql.dump.framing import read_chunks
from tfdbg_sql.dump.messages import Bundle, DebugEvent

SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)
LARGE = np.random.default_rng(3).normal(size=(90, 100)).astype("float32")


def program(x, count):
    turned = tf.transpose(-x)
    return tf.reduce_sum(turned, 1) * tf.cast(count + 1, tf.float32), tf.tile(x[:1], [3, 1]) > 0


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle") / "run"
    with recording(folder):
        tf.function(program)(tf.constant(LARGE), tf.constant(2**40))
    [file] = folder.glob("*.graph_execution_traces")
    [payload] = wire.payloads(file.read_bytes())
    return payload


def decoded_with(event, content):
    message = DebugEvent.FromString(event)
    tensor = message.graph_execution_trace.tensor_proto
    tensor.tensor_content = content
    tensor.tensor_shape.dim[-1].size = len(content)
    data = wire.record(message.SerializeToString())
    [chunk] = read_chunks(io.BytesIO(data), 0, len(data))
    traces = (decoded := decode(chunk)).traces
    assert (np.diff([*traces.offsets, len(data)]) > 0).all()  # Ids stay within their record.
    return decoded


def content_of(event):
    return DebugEvent.FromString(event).graph_execution_trace.tensor_proto.tensor_content


def test_a_long_function_takes_few_records_and_keeps_its_order(tmp_path, warehouse):
    @tf.function
    def count_up(x):
        for _ in range(300):
            x += 1.0
        return x

    with recording(tmp_path / "run"):
        count_up(tf.constant(0.0))
    warehouse.ingest(tmp_path / "run")
    with debug_events_reader.DebugDataReader(str(tmp_path / "run")) as reader:
        reader.update()
        records = reader.graph_execution_traces()
    sums = warehouse.sql("SELECT value FROM tensors WHERE op_type = 'AddV2' ORDER BY tensor_id")

    assert len(records) == 3
    assert sums.tuples() == [(float(each),) for each in range(1, 301)]


def test_every_dtype_is_kept_to_the_bit(tmp_path, warehouse):
    names = (
        "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64"
    )
    random, arrays = np.random.default_rng(1), {}
    for dtype in map(tf.as_dtype, names.split()):
        bits = random.integers(0, 2 if dtype.is_bool else 256, (2, 3 * dtype.size), np.uint8)
        arrays[dtype.name] = bits.view(dtype.as_numpy_dtype)
    with recording(tmp_path / "run"):
        tf.function(lambda **given: given)(**{name: tf.constant(a) for name, a in arrays.items()})
    warehouse.ingest(tmp_path / "run")

    for name, array in arrays.items():
        kept = warehouse.tensor("run", name)
        assert (kept.dtype, kept.shape, kept.tobytes()) == (array.dtype, (2, 3), array.tobytes())


@pytest.mark.parametrize("declared", [[], [3], [28, 28], [9000], [None, 50]])
def test_a_wrongly_declared_shape_harms_neither_the_program_nor_its_traces(
    tmp_path, warehouse, declared
):
    arrays = {"large": LARGE, "few": LARGE[:2, :2], "empty": LARGE[:0]}

    @tf.function
    def mistaken():
        results = [tf.numpy_function(a.copy, [], tf.float32, name=n) for n, a in arrays.items()]
        for result in results:
            result.set_shape(declared)
        return results

    with recording(tmp_path / "run"):
        results = mistaken()
    warehouse.ingest(tmp_path / "run")
    rows = warehouse.sql("FROM traces ORDER BY tensor_id").dicts()

    for row, result, array in zip(rows, results, arrays.values(), strict=True):
        assert result.shape == row["shape"] == list(array.shape)
        assert row["max_value"] == (array.max() if array.size else None)
        assert row["blob_id"] or row["projection"] == projection_of(array)


def test_growth_counts_the_tensors_before_the_origin_in_its_bundle(tmp_path, warehouse):
    @tf.function
    def step(x, gain):
        return tf.exp(tf.multiply(x, gain, name="scaled"))

    with recording(tmp_path / "run"):
        for gain in 1.0, 2.0, 1.5, 1e6:
            step(tf.ones(3), tf.constant(gain))
    warehouse.ingest(tmp_path / "run")
    growth = warehouse.sql("SELECT step, op_name, leap FROM growth_before_nan('run')").tuples()

    assert growth[-1] == (3, "gain", pytest.approx(1e6 / 1.5))


def test_the_bytes_of_a_bundle_count_for_all_its_lines(tmp_path, warehouse):
    @tf.function
    def step(x):
        for _ in range(60):
            x = tf.sin(x)
        return tf.reduce_sum(x)

    x = tf.ones(100)
    with recording(tmp_path / "run"):
        step(x)
    warehouse.ingest(tmp_path / "run")
    rows = warehouse.sql("FROM dump_size_by_line('run')").dicts()
    files = (*(tmp_path / "run").glob("*.execution"), *(tmp_path / "run").glob("*traces"))

    assert rows[0]["code"].strip() == "x = tf.sin(x)"
    assert sum(row["bytes"] for row in rows) == pytest.approx(
        sum(file.stat().st_size for file in files), abs=len(rows)
    )


def test_the_programs_own_sums_keep_their_threads_and_so_their_rounding(tmp_path):
    def sums(x):
        totals = []
        for _ in range(6):  # Each is made while the one before is measured on a single thread.
            x = tf.sin(x * 1.5)
            totals.append(tf.reduce_sum(x))
        return tf.stack(totals)

    x = tf.constant(np.random.default_rng(2).normal(size=1_500_001), tf.float32)
    with recording(tmp_path / "run"):
        recorded = tf.function(sums)(x)

    assert recorded.numpy().tolist() == tf.function(sums)(x).numpy().tolist()


def test_a_bundle_that_is_cut_short_is_kept_unread(event):
    whole = content_of(event)
    assert len(decoded_with(event, whole).traces.offsets) > 10
    for length in range(1, len(whole), 37):
        decoded = decoded_with(event, whole[:length])
        assert [each[1:3] for each in decoded.problems] == [("unreadable_tensor", "error")]
        assert list(decoded.traces.tensors.raw) == [0]


@SEEDED
@given(st.lists(st.tuples(st.integers(0, 4000), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_bundle_with_other_bytes_gives_all_its_traces_or_is_kept_unread(event, changes):
    content = bytearray(content_of(event))
    count = len(bundles.open_bundle(bytes(content)).members)
    for at, byte in changes:
        content[at % len(content)] = byte
    traces = decoded_with(event, bytes(content)).traces

    assert len(traces.offsets) == count or list(traces.tensors.raw) == [0]


@SEEDED
@given(st.data())
def test_a_bundle_with_another_table_gives_all_its_traces_or_is_kept_unread(event, data):
    content = content_of(event)
    end = 4 + int.from_bytes(content[:4], "little")
    table = Bundle.FromString(zlib.decompress(content[4:end]))
    numbers = st.one_of(st.integers(0, 30), st.integers(0, 2**31 - 1))
    member = data.draw(st.sampled_from(list(table.members)))
    fields = [(member, name) for name in ("kept", "tensor", "part", "projection")]
    fields += [(table, "whole_count"), (table, "part_count")]
    setattr(*data.draw(st.sampled_from(fields)), data.draw(numbers))
    table.dtypes[-1] = data.draw(st.one_of(st.just(table.dtypes[-1]), numbers))
    traces = decoded_with(event, bundles.preface(table) + content[end:]).traces

    assert len(traces.offsets) == len(table.members) or list(traces.tensors.raw) == [0]
