"""The vectorised paths give what the plain ones give."""

import io
import struct

import numpy as np
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import wire
from tests.dump.comparable import comparable
from tfdbg_sql.dump.decoding import decode
from tfdbg_sql.dump.execution_walk import walk_executions
from tfdbg_sql.dump.framing import read_chunks, verify
from tfdbg_sql.dump.hollow import Shell, with_content
from tfdbg_sql.dump.messages import DebugEvent, Tensor
from tfdbg_sql.dump.templates import match_templates

SEEDED = settings(derandomize=True, max_examples=60, deadline=None, database=None)
SUMMARY_LENGTHS = {2: 2, 3: 5, 4: 11, 5: 10, 6: 21, 8: 3}
VALUE_TYPES = {1: 4, 2: 8, 3: 4, 10: 1, 14: 2, 19: 2, 8: 8, 7: 1, 20: 1}


def chunks_of(data, **options):
    return list(read_chunks(io.BytesIO(data), 0, len(data), **options))


@st.composite
def traces(draw):
    mode = draw(st.integers(0, 9))
    if mode in SUMMARY_LENGTHS:
        dtype, shape = draw(st.sampled_from([1, 2])), [SUMMARY_LENGTHS[mode]]
        numbers = st.one_of(st.integers(-1, 8), st.integers(0, 3), st.floats(width=32))
        values = draw(st.lists(numbers, min_size=shape[0], max_size=shape[0]))
        content = np.array(values, f"<f{4 * dtype}").tobytes()
    else:
        dtype = draw(st.sampled_from(list(VALUE_TYPES)))
        shape = draw(st.lists(st.integers(0, 6), max_size=3))
        size = int(np.prod(shape)) * VALUE_TYPES[dtype]
        content = draw(st.binary(min_size=size, max_size=size))
    event = DebugEvent(
        wall_time=draw(st.floats(0, 2e9)),
        step=draw(st.sampled_from([0, 0, 0, 7, -1])),
        graph_execution_trace={
            "tfdbg_context_id": draw(st.sampled_from([b"", b"g"])),
            "op_name": draw(st.sampled_from([b"a", b"b" * 200, b"\xff", b""])),
            "output_slot": draw(st.sampled_from([0, 1, 300, -1])),
            "tensor_debug_mode": mode,
            "device_name": draw(st.sampled_from([b"", b"/cpu:0"])),
            "tensor_proto": {
                "dtype": dtype,
                "tensor_shape": {"dim": [{"size": size} for size in shape]},
                "tensor_content": content,
            },
        },
    )
    return event.SerializeToString()


@st.composite
def executions(draw):
    protos = [
        DebugEvent.FromString(t).graph_execution_trace for t in draw(st.lists(traces(), max_size=3))
    ]
    scalar = {"dtype": 1, "float_val": [7]}
    ids = st.lists(st.one_of(st.integers(0, 300), st.integers(0, 2**63 - 1)), max_size=3)
    event = DebugEvent(
        wall_time=draw(st.floats(1, 2e9)),
        step=draw(st.sampled_from([0, 0, 300])),
        execution={
            "op_type": draw(st.sampled_from([b"", b"Log", b"\xff"])),
            "num_outputs": draw(st.integers(0, 200)),
            "graph_id": draw(st.sampled_from([b"", b"g"])),
            "input_tensor_ids": draw(ids),
            "output_tensor_ids": draw(ids),
            "tensor_debug_mode": protos[0].tensor_debug_mode if protos else 1,
            "tensor_protos": [p.tensor_proto for p in protos]
            + draw(st.lists(st.sampled_from([{}, scalar]), max_size=2)),
            "code_location": draw(st.sampled_from([b"", b"\x12\x01f" * 60])),
            "output_tensor_device_ids": draw(st.lists(st.integers(0, 200), max_size=3)),
        },
    )
    return event.SerializeToString()


@st.composite
def mangled(draw, events):
    payload = bytearray(draw(events))
    for _ in range(draw(st.integers(1, 3))):
        if payload:
            payload[draw(st.integers(0, len(payload) - 1))] = draw(st.integers(0, 255))
    return bytes(payload)


# Two messages one after the other are one message, in which later fields replace earlier ones.
merged = st.tuples(traces(), traces()).map(b"".join)
any_payloads = st.lists(
    st.one_of(traces(), mangled(traces()), merged, executions(), st.binary(max_size=20)), max_size=8
)


@SEEDED
@given(any_payloads, st.integers(1, 9))
def test_templates_give_what_protobuf_gives(payloads, repeats):
    for chunk in chunks_of(b"".join(map(wire.record, payloads * repeats))):
        assert comparable(decode(chunk)) == comparable(decode(chunk, vectorised=False))


@SEEDED
@given(st.lists(executions(), min_size=1, max_size=5), mangled(executions()))
def test_the_walk_through_executions_gives_what_protobuf_gives(usual, odd):
    [chunk] = chunks_of(b"".join(map(wire.record, usual)))
    assert walk_executions(verify(chunk)[0]) is not None
    for payloads in (usual, [odd, *usual], [*usual, usual[0] + usual[-1]]):
        [chunk] = chunks_of(b"".join(map(wire.record, payloads)))
        assert comparable(decode(chunk)) == comparable(decode(chunk, vectorised=False))


@pytest.mark.parametrize(
    ("number", "is_walked"), [(2**28, True), (2**31 - 1, True), (2**31, False), (2**35, False)]
)
def test_the_walk_takes_numbers_as_wide_as_the_length_of_the_largest_record(number, is_walked):
    event = DebugEvent(wall_time=1, step=number, execution={"op_type": b"Log"})
    [chunk] = chunks_of(wire.record(event.SerializeToString()))
    assert (walk_executions(verify(chunk)[0]) is not None) == is_walked
    assert decode(chunk).executions.event_steps.tolist() == [number]


@pytest.mark.parametrize("name", ["eager_reciprocal", "dtypes_eager", "misaligned", "no_tensor"])
def test_every_execution_that_tensorflow_writes_takes_the_fast_path(dumps, name):
    [file] = (dumps / name).glob("*.execution")
    [chunk] = chunks_of(file.read_bytes())
    assert walk_executions(verify(chunk)[0]) is not None
    assert comparable(decode(chunk)) == comparable(decode(chunk, vectorised=False))


@pytest.mark.parametrize("name", ["log_of_zero", "log_of_zero_full_tensor", "no_tensor"])
def test_every_trace_that_tensorflow_writes_takes_the_fast_path(dumps, name):
    [file] = (dumps / name).glob("*.graph_execution_traces")
    [chunk] = chunks_of(file.read_bytes())
    records, _ = verify(chunk)
    assert len(match_templates(records).records) == len(records.starts) > 0
    assert comparable(decode(chunk)) == comparable(decode(chunk, vectorised=False))


@pytest.mark.parametrize("kind", ["graph_execution_trace", "execution"])
def test_a_large_tensor_stays_where_it_was_read(kind):
    values = np.arange(3 << 20, dtype=np.float32)
    shape = {"dim": [{"size": len(values)}]}
    proto = {"dtype": 1, "tensor_shape": shape, "tensor_content": values.tobytes()}
    body = {"tensor_protos": [proto]} if kind == "execution" else {"tensor_proto": proto}
    event = DebugEvent(wall_time=1, **{kind: body | {"tensor_debug_mode": 7}})
    [chunk] = chunks_of(wire.record(event.SerializeToString()))
    decoded = decode(chunk)
    [blob] = (decoded.executions or decoded.traces).tensors.blobs.values()
    assert np.shares_memory(blob, chunk.data)
    assert np.array_equal(blob.view(np.float32), values)


def test_bytes_that_only_look_like_the_start_of_a_content_are_refused():
    within_a_double = Shell(Tensor, 0x22, b"\x79\0\0\0\x22\x03", b"")
    assert not Tensor.FromString(within_a_double.before + b"abc").tensor_content
    with pytest.raises(DecodeError):
        with_content([within_a_double], 3, b"x")
    assert with_content([Shell(Tensor, 0x22, b"\x08\1\x22\x03", b"")], 3, b"x") == Tensor(
        dtype=1, tensor_content=b"x"
    )


# A record inside a payload must not be taken for one of the file's own.
nested = st.binary(max_size=12).map(lambda inner: b"\x09" + wire.record(b"\x09" + inner))
timed = st.binary(max_size=30).map(lambda rest: b"\x09" + rest)
record_payloads = st.lists(
    st.one_of(timed, timed, timed, nested, st.binary(max_size=5)), max_size=12
)


def read_back(data, **options):
    found, problems = [], []
    for chunk in chunks_of(data, **options):
        records, lost = verify(chunk)
        found += [
            bytes(records.data[a:b]) for a, b in zip(records.starts, records.ends, strict=True)
        ]
        problems += lost
    return found, problems


@SEEDED
@given(record_payloads, st.integers(1, 20), st.sampled_from([16, 100, 3000, 1 << 20]))
def test_framing_returns_the_payloads_at_any_chunk_size(payloads, repeats, chunk_bytes):
    data = b"".join(map(wire.record, payloads * repeats))
    assert read_back(data, chunk_bytes=chunk_bytes) == (payloads * repeats, [])


@SEEDED
@given(st.data())
def test_one_flipped_bit_in_a_payload_or_its_checksum_costs_that_record(data):
    payloads = [b"\x09" + struct.pack("<d", number) + b"x" * number for number in range(60)]
    records = [bytearray(wire.record(payload)) for payload in payloads]
    victim = data.draw(st.integers(0, 59))
    byte = data.draw(st.integers(12, len(records[victim]) - 1))
    records[victim][byte] ^= 1 << data.draw(st.integers(0, 7))
    found, problems = read_back(b"".join(records))
    assert found == payloads[:victim] + payloads[victim + 1 :]
    assert [(p.kind, p.offset) for p in problems] == [
        ("bad_payload", sum(map(len, records[:victim])))
    ]
