"""Which ops give what a program computes, as against the way in which it does."""

import math

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Op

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


def end_of_rehearsal(dataflow: Dataflow) -> int:
    """The id of the eager op that last sets weights which a model has been called with, or 0.

    A model is often called once only to make its weights, which are then loaded. That call is of
    no account. One after training or prediction has begun is.
    """
    ops = dataflow.eager.executions.ops
    work = min((op.op_id for op in ops if op.is_gradient or op.stack.keras_loop), default=math.inf)
    used, end = set[int](), 0
    for access in sorted(dataflow.accesses, key=lambda access: access.op.op_id):
        if isinstance(op := access.op, EagerOp) and op.op_id < work:
            if op.layers and op.phase == "forward":
                used.add(access.variable_id)
            elif op.type == "AssignVariableOp" and access.variable_id in used:
                end = op.op_id
    return end


def is_rehearsal(op: Op | EagerOp, end: int) -> bool:
    return isinstance(op, EagerOp) and op.op_id < end and op.phase in ("forward", "data")
