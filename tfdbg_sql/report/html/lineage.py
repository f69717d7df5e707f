"""Lays a tensor's lineage out in columns, from its sources on the left to its uses on the right."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfdbg_sql.query.runner import Row

WIDTH, HEIGHT = 180, 66
_ACROSS, _DOWN = WIDTH + 52, HEIGHT + 12
_MOST_IN_A_COLUMN = 6


@dataclass(frozen=True)
class Node:
    tensor: Row
    column: int  # Negative upstream, and 0 for the tensor itself.
    x: float
    y: float


@dataclass(frozen=True)
class Edge:
    path: str
    row: Row
    carries_nonfinite: bool


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[Edge]
    left_out: int
    width: int
    height: int


def lay_out(tensor: Row, neighbours: Sequence[Row]) -> Graph:
    """Place a tensor and its `neighbours`, the rows of `tensor_neighbours`, one for each edge."""
    columns = {0: [tensor]}
    for depth in sorted({row["depth"] for row in neighbours}, key=abs):
        inner = [row["tensor_id"] for row in columns.get(_inward(depth), [])]
        rows = [r for r in neighbours if r["depth"] == depth and r["via_tensor_id"] in inner]
        # The bad ones are why one looks. Then in their neighbours' order, to cross few edges.
        rows.sort(key=lambda row: not row["has_nonfinite"])
        if kept := list({row["tensor_id"]: row for row in rows}.values())[:_MOST_IN_A_COLUMN]:
            columns[depth] = sorted(kept, key=lambda row: inner.index(row["via_tensor_id"]))

    height = max(map(len, columns.values())) * _DOWN
    nodes = {
        (column, row["tensor_id"]): Node(
            row,
            column,
            (column - min(columns)) * _ACROSS + 4,
            (height - len(rows) * _DOWN) / 2 + place * _DOWN + 6,
        )
        for column, rows in sorted(columns.items())
        for place, row in enumerate(rows)
    }
    edges = []
    for row in neighbours:
        far = nodes.get((row["depth"], row["tensor_id"]))
        near = nodes.get((_inward(row["depth"]), row["via_tensor_id"]))
        if far and near:
            edges.append(_edge(row, far, near) if row["depth"] < 0 else _edge(row, near, far))
    everything = {row["tensor_id"] for row in neighbours}
    left_out = len(everything - {tensor_id for _, tensor_id in nodes})
    width = (len(columns) - 1) * _ACROSS + WIDTH + 8
    return Graph(list(nodes.values()), edges, left_out, width, height)


def _inward(depth: int) -> int:
    return depth + 1 if depth < 0 else depth - 1


def _edge(row: Row, source: Node, target: Node) -> Edge:
    x1, y1, x2, y2 = source.x + WIDTH, source.y + HEIGHT / 2, target.x - 2, target.y + HEIGHT / 2
    middle = (x1 + x2) / 2
    curve = f"M{x1} {y1}C{middle} {y1} {middle - 8} {y2} {x2 - 6} {y2}H{x2}"
    return Edge(curve, row, bool(source.tensor["has_nonfinite"]))
