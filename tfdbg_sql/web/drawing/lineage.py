"""Lays a tensor's lineage out in columns, from its sources on the left to its uses on the right."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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


def lay_out(tensor: Row, lineage: Mapping[str, Sequence[Row]]) -> Graph:
    columns, links = {0: [tensor]}, []
    for sign, way in (-1, "upstream"), (1, "downstream"):
        by_depth = defaultdict(list)
        for row in lineage[way]:
            if row["depth"]:
                by_depth[row["depth"]].append(row)
        for depth, rows in sorted(by_depth.items()):
            inner = [row["tensor_id"] for row in columns.get(sign * (depth - 1), [])]
            rows = [row for row in rows if row["via_tensor_id"] in inner]
            # The bad ones are why one looks. Then in their neighbours' order, to cross few edges.
            rows.sort(key=lambda row: not row["has_nonfinite"])
            kept = list({row["tensor_id"]: row for row in rows}.values())[:_MOST_IN_A_COLUMN]
            if kept:
                columns[sign * depth] = sorted(
                    kept, key=lambda row: inner.index(row["via_tensor_id"])
                )
            links += [(sign * depth, sign * (depth - 1), row["via_tensor_id"], row) for row in rows]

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
    edges = [
        _edge(row, *sorted([nodes[outer, row["tensor_id"]], nodes[inner, id_]], key=lambda n: n.x))
        for outer, inner, id_, row in links
        if (outer, row["tensor_id"]) in nodes
    ]
    everything = {row["tensor_id"] for rows in lineage.values() for row in rows}
    left_out = len(everything - {tensor_id for _, tensor_id in nodes})
    width = (len(columns) - 1) * _ACROSS + WIDTH + 8
    return Graph(list(nodes.values()), edges, left_out, width, height)


def _edge(row: Row, source: Node, target: Node) -> Edge:
    x1, y1, x2, y2 = source.x + WIDTH, source.y + HEIGHT / 2, target.x - 2, target.y + HEIGHT / 2
    middle = (x1 + x2) / 2
    curve = f"M{x1} {y1}C{middle} {y1} {middle - 8} {y2} {x2 - 6} {y2}H{x2}"
    return Edge(curve, row, bool(source.tensor["has_nonfinite"]))
