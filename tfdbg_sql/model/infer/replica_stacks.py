"""Gives the ops of a replica's thread the stack of the thread that waits for it.

`MirroredStrategy` runs each replica in a thread of its own, and TensorFlow's recorder writes only
that thread's frames. The ops made next to them show where the waiting thread stood.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from tfdbg_sql.model.code import LOST_FRAME, NO_STACK, Stack
from tfdbg_sql.model.eager.executions import OpSequence
from tfdbg_sql.model.graphs import Graph, Graphs

# Functions that stay on the waiting thread's stack for as long as the replicas run.
_ENCLOSING = {"func_graph_from_py_func", "_call_for_each_replica"}


def complete_replica_stacks(graphs: Graphs, executions: OpSequence) -> None:
    """Sets `stack` on the replicas' ops that have no frame of the user's."""
    completed = cache(_completed)
    waiting: dict[Graph, Stack] = {}  # As the graph's next op of another thread shows it.
    for op in reversed(graphs.ops):
        if op.stack.is_strategy_thread:
            around = (waiting[g] for g in op.graph.with_outer_graphs() if g in waiting)
            op.stack = completed((next(around, NO_STACK),), op.stack)
        elif op.type != "Placeholder":  # A capture is made from within another graph.
            waiting[op.graph] = op.stack
    eager_ops, codes = executions.ops, executions.op_codes
    is_replicas = np.array([op.stack.is_strategy_thread for op in eager_ops], bool)
    if is_replicas.all() or not is_replicas.any():
        return
    others = np.flatnonzero(~is_replicas[codes])
    for code in np.flatnonzero(is_replicas):
        at = others.searchsorted(np.flatnonzero(codes == code))
        neighbours = np.unique(codes[others[np.append(at - 1, at).clip(0, len(others) - 1)]])
        eager = eager_ops[code]
        eager.stack = completed(tuple(eager_ops[n].stack for n in neighbours), eager.stack)


def _completed(neighbours: tuple[Stack, ...], own: Stack) -> Stack:
    """The stack after the frames that its neighbours share, as far as the last enclosing call."""
    depth = 0
    for number, frames in enumerate(zip(*(stack.frames for stack in neighbours), strict=False)):
        if frames[0].func in _ENCLOSING or frames[0].is_keras_loop:
            depth = number + 1
        if len(set(frames)) > 1:
            break
    whole = replace(own, frames=neighbours[0].frames[:depth] + own.frames)
    return whole if own.user_frame is LOST_FRAME else own
