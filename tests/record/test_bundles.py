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


def test_a_wrongly_declared_shape_harms_neither_the_program_nor_its_traces(tmp_path, warehouse):
    @tf.function
    def mistaken():
        results = []
        for name, declared, array in ("few", [], LARGE[:3]), ("many", [9000], LARGE[:2, :2]):
            result = tf.numpy_function(array.copy, [], tf.float32, name=name)
            result.set_shape(declared)
            results.append(result)
        return results

    with recording(tmp_path / "run"):
        few, many = mistaken()
    warehouse.ingest(tmp_path / "run")
    rows = warehouse.sql("SELECT op_name, shape, max_value FROM traces ORDER BY tensor_id")

    assert (few.shape, many.shape) == ((3, 100), (2, 2))
    assert rows.tuples() == [
        ("few", [3, 100], LARGE[:3].max()),
        ("many", [2, 2], LARGE[:2, :2].max()),
    ]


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
        assert [problem.kind for problem in decoded.problems] == ["unknown_layout"]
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
