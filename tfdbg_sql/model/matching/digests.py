"""Digests of the structure around an op, which stay the same when code is renamed or moved."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from zlib import crc32

from tfdbg_sql.model import op_traits as traits

ANY_PORT = -1
CROSSING_PORT = -2  # And below, by slot: the edge leads straight to an output.


@dataclass(eq=False, slots=True)
class Vertex:
    """An op in the dataflow of one graph, or of the eager program."""

    type: str
    is_gradient: bool
    inputs: list[tuple["Vertex", int, int]] = field(default_factory=list)  # With slot and port.
    consumers: list[tuple["Vertex", int]] = field(default_factory=list)  # With port.
    upstream: int = 0
    downstream: int = 0
    context: int = 0
    input_types: int = 0
    nearby: int = 0

    def take(self, producer: "Vertex", slot: int, position: int) -> None:
        # A call's captured variables come in the order of their first use.
        port = ANY_PORT if self.type in traits.COMMUTATIVE or self.type == "call" else position
        self.inputs.append((producer, slot, port))
        producer.consumers.append((self, port))


def sign(vertices: list[Vertex]) -> None:
    """Fill in the digests. Each vertex must come after those that feed it."""
    for vertex in vertices:
        own, inputs = _digest(vertex.type), vertex.inputs
        vertex.upstream = _mix(own, [(v.upstream + slot, port) for v, slot, port in inputs])
        vertex.input_types = _mix(own, [(_digest(v.type), port) for v, _, port in inputs])
    for vertex in reversed(vertices):
        own, consumers = _digest(vertex.type), vertex.consumers
        alike = [(v, port) for v, port in consumers if v.is_gradient == vertex.is_gradient]
        vertex.downstream = _mix(own, [(v.downstream, port) for v, port in alike])
        vertex.context = _mix(vertex.upstream, [(v.context, port) for v, port in consumers])
        around = [(v.input_types, port) for v, _, port in vertex.inputs]
        vertex.nearby = _mix(own, around + [(_digest(v.type), port) for v, port in alike])


@cache
def _digest(op_type: str) -> int:
    return crc32(op_type.encode())


def _mix(own: int, neighbours: Iterable[tuple[int, int]]) -> int:
    """A sum, so that the order of the neighbours does not count, and only their ports do."""
    for digest, port in neighbours:
        spread = digest + 0x9E3779B1 * (port + 2)
        own += spread * spread >> 16
    return own & 0xFFFFFFFF
