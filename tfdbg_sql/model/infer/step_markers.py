"""Finds the markers: ops that run once each time that their function, pipeline or Session does.

Where no Execution says that a call has ended, such an op running again is the sign of a new step.
"""

from collections import defaultdict

from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.op_traits import HANDOVER, LOOP_ENTRY, LOOP_EXIT


def graphs_that_run_once(root: Graph) -> set[Graph]:
    """The root; and where it only hands over to other graphs, as under Keras, those too."""
    found: set[Graph] = set()
    level = [root]
    while level := [graph for graph in level if not graph.is_in_loop]:
        found.update(level)
        if any(op.type not in HANDOVER for graph in level for op in graph.ops):
            break
        level = [inner for graph in level for inner in graph.inner if inner.root is root]
    return found


def ops_in_v1_loops(graph: Graph) -> set[Op]:
    """A loop of control flow v1 has no graph of its own: it lies between Enter and Exit ops."""
    scopes = tuple(op.name.rpartition("/")[0] + "/" for op in graph.ops if op.type == "LoopCond")
    if not scopes:
        return set()
    depths: dict[str, int] = defaultdict(int)
    inside: set[Op] = set()
    for op in graph.ops:
        producers = [name.partition(":")[0] for name in op.input_names]
        depth = max((depths[name] for name in producers), default=0)
        depths[op.name] = depth + (op.type in LOOP_ENTRY) - (op.type in LOOP_EXIT)
        if depth > 0:  # A constant has no input to tell by, so its consumer speaks for it.
            sources = (made for name in producers for made in graph.by_name.get(name, ()))
            if op.type not in LOOP_ENTRY:
                inside.update(made for made in sources if not made.input_names)
        if depth > 0 or op.name.startswith(scopes):
            inside.add(op)
    return inside
