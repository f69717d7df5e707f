"""Which ops give what a program computes, as against the way in which it does."""

import math
from itertools import takewhile
from operator import attrgetter

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.code import Frame
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.graphs import Op

_Site = tuple[Frame, ...]

_SUMMARIES = traits.ALONG_AXES | traits.SHAPE_READER | traits.PICKING


def is_automatic(op: Op | EagerOp) -> bool:
    return op.is_gradient and not op.stack.is_users_gradient


def is_library(op: Op | EagerOp) -> bool:
    return is_automatic(op) or op.stack.keras_entry is not None


def is_machinery(op: Op | EagerOp) -> bool:
    """Whether it only serves a model, whose layers, losses and weights then speak for it."""
    if not is_library(op):
        return False
    if op.layers and op.phase == "forward" and op.type in traits.WRITE:
        return False  # A moving average shows in no output while the model trains.
    entry = op.stack.keras_entry
    is_function = op.phase in ("loss", "metric") or bool(entry and entry.is_in("ops"))
    return not is_function or bool(op.layers or op.stack.keras_loop)


def only_looks_at(taker: Op | EagerOp, source: Op | EagerOp) -> bool:
    """Whether an op takes a mean, a slice or the like of a value that Python may well use whole."""
    is_at_hand = isinstance(source, EagerOp) and not source.phase
    is_summary = taker.type in _SUMMARIES and source.type not in traits.CONSTANT
    return is_at_hand and is_summary


def rehearsal(dataflow: Dataflow) -> set[Op | EagerOp]:
    """The ops of a model's calls that only make its weights, and so are of no account.

    Those are the calls before its weights are loaded, and a first one whose result no op takes
    before training or prediction begins.
    """
    ops = dataflow.eager.executions.ops
    work = min((op.op_id for op in ops if op.is_gradient or op.stack.keras_loop), default=math.inf)
    used, loaded_at, makers = set[int](), 0, set[_Site]()
    for access in sorted(dataflow.accesses, key=lambda access: access.op.op_id):
        if isinstance(op := access.op, EagerOp) and op.op_id < work:
            if op.layers and op.phase == "forward":
                used.add(access.variable_id)
            elif op.type == "AssignVariableOp" and access.variable_id in used:
                loaded_at = op.op_id
            elif op.layers:
                makers.add(_site(op))
    calls: dict[Op | EagerOp, _Site] = {
        op: _site(op) for op in ops if op.phase in ("forward", "data") and op.op_id < work
    }
    for edge in dataflow.edges if makers else ():
        source, taker = edge.source_op, edge.op
        if source in calls and (isinstance(taker, Op) or _site(taker) != calls[source]):
            makers.discard(calls[source])
    trains = work < math.inf or any(op.is_gradient for op in dataflow.graphs.ops)
    return {op for op, site in calls.items() if op.op_id < loaded_at or (trains and site in makers)}


def _site(op: EagerOp) -> _Site:
    """The user's call of Keras from which an op comes."""
    return tuple(
        filter(
            attrgetter("is_user_code"), takewhile(lambda frame: not frame.is_keras, op.stack.frames)
        )
    )
