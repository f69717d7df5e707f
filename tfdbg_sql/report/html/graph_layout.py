"""Places the boxes and arrows of a graph, with Graphviz's `dot`. It is given no text."""

import threading
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)

_POINTS = 72  # In an inch.
_MARGIN = 6
# Keeps room for a frame's heading.
_HEADING = '<<table fixedsize="true" width="150" height="20"><tr><td></td></tr></table>>'
_working = threading.Lock()  # Graphviz has global state.


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Layout(Generic[K]):
    boxes: dict[K, Box]  # Of the nodes and the frames.
    arrows: dict[tuple[K, K], str]  # SVG paths.
    width: float
    height: float


def lay_out(
    nodes: Mapping[K, tuple[int, int]],
    edges: Iterable[tuple[K, K]],
    *,
    inside: Mapping[K, K] | None = None,
    sideways: bool = False,
) -> Layout[K]:
    """Each node has its size. `inside` gives the frame around a node or frame, outer ones first."""
    import pygraphviz

    edges, inside = list(edges), inside or {}
    frames = list(dict.fromkeys(inside.values()))
    names = {node: f"n{at}" for at, node in enumerate(nodes)}
    names |= {frame: f"cluster{at}" for at, frame in enumerate(frames)}
    with _working:
        graph = pygraphviz.AGraph(directed=True, rankdir="LR" if sideways else "TB")
        graph.graph_attr.update(ranksep=0.7 if sideways else 0.3, nodesep=0.17)
        graph.node_attr.update(shape="box", label="", fixedsize=True)
        graph.edge_attr.update(arrowhead="none")
        within: dict[K | None, Any] = {None: graph}
        for frame in frames:
            outer = within[inside.get(frame)]
            within[frame] = outer.add_subgraph(name=names[frame], label=_HEADING)
        for node, size in nodes.items():
            width, height = (side / _POINTS for side in size)
            within[inside.get(node)].add_node(names[node], width=width, height=height)
        graph.add_edges_from((names[source], names[target]) for source, target in edges)
        graph.layout("dot")
        *_, right, top = _numbers(graph.graph_attr["bb"])

        def point(x: float, y: float) -> tuple[float, float]:
            return round(x + _MARGIN, 1), round(top - y + _MARGIN, 1)  # Its y runs up.

        boxes = {}
        for frame in frames:
            x0, y0, x1, y1 = _numbers(within[frame].graph_attr["bb"])
            boxes[frame] = Box(*point(x0, y1), x1 - x0, y1 - y0)
        for node, size in nodes.items():
            x, y = _numbers(graph.get_node(names[node]).attr["pos"])
            boxes[node] = Box(*point(x - size[0] / 2, y + size[1] / 2), *size)
        arrows = {}
        for source, target in edges:
            spline = graph.get_edge(names[source], names[target]).attr["pos"]
            first, *rest = ("{} {}".format(*point(*_numbers(p))) for p in spline.split())
            arrows[source, target] = f"M{first}C{' '.join(rest)}"
        graph.close()
    return Layout(boxes, arrows, right + 2 * _MARGIN, top + 2 * _MARGIN)


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]
