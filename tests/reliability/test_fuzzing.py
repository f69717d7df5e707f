"""The fuzzer's checks, on the inputs that it has found and on a few random ones."""

import random
from pathlib import Path

import pytest

from tests import wire
from tests.reliability.fuzzing import CHECKS
from tests.reliability.trials import file_of
from tfdbg_sql.dump.messages import DebugEvent

pytestmark = pytest.mark.slow

FOUND = Path(__file__).with_name("found")


def real_inputs(target, dump):
    for kind in ("execution", "graph_execution_traces"):
        for payload in list(wire.payloads(file_of(dump, kind).read_bytes()))[::12]:
            tensor = DebugEvent.FromString(payload).graph_execution_trace.tensor_proto
            yield {
                "framing": b"\0\x40\1\0" + b"\xfe".join(payload[at : at + 9] for at in range(6)),
                "decoding": payload + b"\xfe\xfe" + payload,
                "tensor": tensor.SerializeToString() or b"\x08\1",
            }[target]


@pytest.mark.parametrize("target", CHECKS)
def test_any_bytes(dumps, target):
    chance, inputs = random.Random(0), [path.read_bytes() for path in FOUND.glob(f"{target}-*")]
    for data in map(bytearray, real_inputs(target, dumps / "dtypes_graph")):
        data[chance.randrange(len(data))] = chance.randrange(256)
        inputs.append(bytes(data))
    assert len(inputs) > 30
    for data in inputs:
        CHECKS[target](data)
