"""Lays a tensor's lineage out, from its sources on the left to its uses on the right."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.html.graph_layout import Layout, lay_out

_NODE_SIZE = 180, 80
_MOST_IN_A_COLUMN = 6

Key = tuple[int, int]  # The depth, which is negative upstream, and the tensor's id.


@dataclass(frozen=True)
class Lineage:
    nodes: dict[Key, Row]
    edges: dict[tuple[Key, Key], Row]
    left_out: int
    layout: Layout[Key]


def lineage_of(tensor: Row, neighbours: Sequence[Row]) -> Lineage:
    """From the rows of `tensor_neighbours`, one for each edge."""
    nodes, edges = {(0, tensor["tensor_id"]): tensor}, {}
    # The bad ones are why one looks.
    for row in sorted(neighbours, key=lambda row: (abs(row["depth"]), not row["has_nonfinite"])):
        depth = row["depth"]
        far, near = (depth, row["tensor_id"]), (depth + (depth < 0 or -1), row["via_tensor_id"])
        has_room = far in nodes or sum(at == depth for at, _ in nodes) < _MOST_IN_A_COLUMN
        if near in nodes and has_room:
            nodes[far] = edges[(far, near) if depth < 0 else (near, far)] = row
    left_out = {row["tensor_id"] for row in neighbours} - {tensor_id for _, tensor_id in nodes}
    layout = lay_out(dict.fromkeys(nodes, _NODE_SIZE), edges, sideways=True)
    return Lineage(nodes, edges, len(left_out), layout)
