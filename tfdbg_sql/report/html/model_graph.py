"""A model's layers as a tree that folds, and the graph of what is unfolded."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.html.graph_layout import Layout, lay_out
from tfdbg_sql.report.html.layer_map import layer_state, worst
from tfdbg_sql.report.words import Health, counted

_NODE_SIZE, _JOIN_SIZE = (216, 40), (18, 18)
_MOST_NODES = 40  # That are unfolded unasked.
_MOST_UNGROUPED = 12
# Flat models name their blocks: block_1_expand, block2a_bn, conv3_block1_out.
_BLOCK = re.compile(r"(.*?\d+[a-z]?)_(?!\d+$).+", re.DOTALL)


@dataclass(eq=False)
class Part:
    """A layer, the layers whose names begin alike, or an op at which the outputs of layers meet."""

    key: str
    name: str
    layer: Row | None
    parts: list["Part"] = field(default_factory=list)

    def layers(self) -> Iterator[Row]:
        """Its own, and all inside it."""
        yield from [self.layer] if self.layer else []
        for part in self.parts:
            yield from part.layers()

    def holds(self, paths: Collection[str]) -> bool:
        return any(row["layer_path"] in paths for row in self.layers())

    @property
    def kind(self) -> str:
        return self.layer["layer_class"] or "" if self.layer else counted(len(self.parts), "layer")


@dataclass(frozen=True)
class ModelGraph:
    frames: list[Part]  # Those that are unfolded, an outer one first.
    nodes: list[Part]
    joins: list[Part]
    health: dict[Part, Health]  # Of the nodes, and of the frames that are layers.
    layout: Layout[Part]

    def focus(self, key: str | None, wanted: Collection[str]) -> Part:
        """What to scroll to: the part that was just folded or unfolded, or one that is wanted."""
        chosen = [part for part in self.frames + self.nodes if part.key == key]
        chosen += [node for node in self.nodes if node.holds(wanted)]
        return [*chosen, *(frame for frame in self.frames if frame.key in wanted), self.nodes[0]][0]


def tree(layers: Sequence[Row]) -> list[Part]:
    """The outermost parts, from rows of `layers` in their order."""
    root = Part("", "", None)
    by_path = {"": root}
    for layer in layers:
        path = layer["layer_path"]
        part = by_path[path] = Part(path, layer["layer"], layer)
        by_path.get(path.removesuffix(layer["layer"]).removesuffix("/"), root).parts.append(part)
    for part in by_path.values():
        if len(part.parts) > _MOST_UNGROUPED:
            part.parts = _in_blocks(part)
    return root.parts


def _in_blocks(outer: Part) -> list[Part]:
    def block_of(part: Part) -> str | None:
        is_keras_own = part.name.replace("_", "").startswith(part.kind.lower() or "/")
        return match[1] if not is_keras_own and (match := _BLOCK.fullmatch(part.name)) else None

    sizes, parts = Counter(map(block_of, outer.parts)), dict[str, Part]()
    for part in outer.parts:
        if (name := block_of(part)) and sizes[name] > 1:
            key = f"{outer.key}/{name}_*"
            parts.setdefault(key, Part(key, name, None)).parts.append(part)
        else:
            parts[part.key] = part
    return list(parts.values())


def model_graph(
    layers: Sequence[Row],
    graph: Row,
    wanted: Collection[str],
    opened: Collection[str],
    shut: Collection[str],
) -> ModelGraph:
    """The `wanted` layers are in sight, unless a part around them was `shut`."""
    idle = tuple(f"{path}/" for path in graph["idle"])
    outermost = tree([r for r in layers if not f"{r['layer_path']}/".startswith(idle)] or layers)
    unfolded = _unfolded_at_first(outermost) | set(opened)
    frames: list[Part] = []
    nodes: list[Part] = []
    inside: dict[Part, Part] = {}

    def show(part: Part) -> None:
        holds_wanted = any(inner.holds(wanted) for inner in part.parts)
        is_open = part.parts and part.key not in shut and (part.key in unfolded or holds_wanted)
        (frames if is_open else nodes).append(part)
        for inner in part.parts if is_open else ():
            inside[inner] = part
            show(inner)

    for part in outermost:
        show(part)
    node_of = {row["layer_path"]: node for node in nodes for row in node.layers()}
    frame_of = {frame.key: frame for frame in frames}
    joins = {
        edge["taker_join"]: Part(edge["layer_path"], edge["op_type"], None)
        for edge in graph["edges"]
        if edge["taker_join"] and edge["layer_path"] not in node_of  # Or else it is folded away.
    }
    inside |= {join: frame_of[join.key] for join in joins.values() if join.key in frame_of}
    sources = (joins.get(e["source_join"]) or node_of.get(e["source_path"]) for e in graph["edges"])
    takers = (joins.get(e["taker_join"]) or node_of.get(e["layer_path"]) for e in graph["edges"])
    edges = dict.fromkeys(
        (a, b) for a, b in zip(sources, takers, strict=True) if a and b and a != b
    )
    sizes = dict.fromkeys(nodes, _NODE_SIZE) | dict.fromkeys(joins.values(), _JOIN_SIZE)
    figures = {row["layer_path"]: row for row in graph["health"]}
    health = {node: _health(node, figures) for node in nodes}
    health |= {frame: layer_state(figures.get(frame.key)) for frame in frames if frame.layer}
    return ModelGraph(
        frames, nodes, [*joins.values()], health, lay_out(sizes, edges, inside=inside)
    )


def _unfolded_at_first(parts: list[Part]) -> set[str]:
    """Whole levels, for as long as they fit. A model by itself would say nothing."""
    keys: set[str] = set()
    while any(part.parts for part in parts):
        inner = [each for part in parts for each in part.parts or [part]]
        if len(inner) > _MOST_NODES and len(parts) > 1:
            break
        keys.update(part.key for part in parts)
        parts = inner
    return keys


def _health(part: Part, figures: dict[str, Row]) -> Health:
    """The worst within it. Of equals its own, or else the last, which gives its output."""
    layers = list(part.layers())
    in_order = [*layers[: bool(part.layer)], *reversed(layers)]
    return worst([layer_state(figures.get(row["layer_path"])) for row in in_order])
