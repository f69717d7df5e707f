"""The inputs from which each target of the fuzzer starts: pieces of real files."""

import random
import zlib

from tests.reliability.fuzzing import BETWEEN
from tests.reliability.garbling import EDIT_BYTES, events_of
from tfdbg_sql.bundled import bundled
from tfdbg_sql.dump.bundles import is_bundle, open_bundle

_OF_TENSORFLOW = ("dtypes_graph", "dtypes_eager", "log_of_zero", "log_of_zero_curt", "shape_rank7")
_SETTINGS = b"""
[rules.learning_rate]
max_update = 0.9
early_steps = "5"
severity = "info"

[[ignore]]
rule = "nonfinite"
op = "Log"
file = 'model.py'
line = 12
reason = "It is masked."
"""


def seeds(target, dumps, noted):
    """`dumps` has those of tests/dumps, and `noted` those of programs/noted.py."""
    match target:
        case "framing":
            pairs = _pairs(dumps)
            found = (b"\0\x40\1\0" + b"\xfe\1".join(p[:40] for p in pair) for pair in pairs)
        case "decoding":
            found = (BETWEEN.join([*pair, pair[0]]) for pair in _pairs(dumps))
        case "tensor":
            protos = _protos(dumps / name for name in _OF_TENSORFLOW)
            found = (proto.SerializeToString() for proto in protos)
        case "bundle":
            found = map(_inflated, _bundles(noted))
        case "summary":
            found = _summaries(noted)
        case "note":
            events = (event for dump in noted.iterdir() for event in events_of(dump, "graphs"))
            notes = (event.annotation for event in events if event.HasField("annotation"))
            found = (BETWEEN.join([n.kind, n.key, n.value, n.data]) for n in notes)
        case "query":
            found = (path.read_bytes() for path in bundled("queries").rglob("*.sql"))
        case "settings":
            found = (_SETTINGS, _SETTINGS.decode().encode("utf-16"))
        case "run":
            chance = random.Random(0)
            found = (bytes([n, n + n // 6]) + chance.randbytes(40 * EDIT_BYTES) for n in range(24))
    return sorted(set(found))


def _pairs(dumps):
    for path in (path for name in _OF_TENSORFLOW for path in (dumps / name).iterdir()):
        payloads = [event.SerializeToString() for event in events_of(path.parent, path.suffix[1:])]
        yield from zip(payloads[::7], payloads[1::7], strict=False)


def _protos(dumps):
    for dump in dumps:
        yield from (trace.tensor_proto for trace in _traces(dump))
        for event in events_of(dump, "execution"):
            yield from event.execution.tensor_protos


def _traces(dump):
    return (event.graph_execution_trace for event in events_of(dump, "graph_execution_traces"))


def _bundles(noted):
    traces = (trace for dump in noted.iterdir() for trace in _traces(dump))
    return (trace.tensor_proto.tensor_content for trace in traces if is_bundle(trace))


def _inflated(content):
    end = 4 + int.from_bytes(content[:4], "little")
    return zlib.decompressobj().decompress(content[4:end]) + BETWEEN + content[end:]


def _summaries(noted):
    for proto in _protos([noted / "eager"]):
        yield proto.tensor_content + BETWEEN + proto.tensor_content
    for members, data, starts, widths in map(open_bundle, _bundles(noted)):
        for member, start, width in zip(members, starts, widths, strict=True):
            if member.form is None:
                yield data[start : start + width]
