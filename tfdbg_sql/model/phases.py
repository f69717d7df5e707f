"""Gives each op its layer, and its phase of a training step.

Keras's own frames say the most. In a loop of the user's, the flow of values says the rest.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.code import Frame, Stack
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.flow import EagerFlow, distinct_rows
from tfdbg_sql.model.graphs import Graphs, Op
from tfdbg_sql.model.infer.scoped_layers import infer_layers

AnyOp = Op | EagerOp
Sources = dict[AnyOp, list[AnyOp]]  # In the order in which the ops were made.

_SETTING_UP = "setting up"  # No phase, and none is to be inferred.
_FOLDERS = {"optimizers": "update", "optimizer_v2": "update", "metrics": "metric", "losses": "loss"}
_FOLDERS |= {"regularizers": "loss", "data_adapters": "data", "initializers": _SETTING_UP}
_FUNCTIONS = {"compute_loss": "loss", "_compute_loss": "loss", "compute_metrics": "metric"}
_FUNCTIONS |= {"get_metrics_result": "metric", "scale_loss": "loss"}
_BY_TAKER = ("forward", "loss", "update", "metric")  # An op that only feeds others has the first.
_BUILDING = {"build", "_maybe_build", "build_wrapper", "add_weight", "add_variable", "_initialize"}


def place_in_training(graphs: Graphs, eager: EagerFlow, has_layers: bool) -> None:
    """Sets `layers` and `phase` on every op. `has_layers` says that the recorder noted them."""
    phase_of = cache(_phase_of_stack)
    ops: list[AnyOp] = [*graphs.ops, *eager.executions.ops]
    for op in ops:
        op.layers, op.phase = op.stack.layers, _own_phase(op) or phase_of(op.stack)
    if not has_layers:
        infer_layers([op for op in graphs.ops if op.phase in (None, "forward")])
    in_graphs: Sources = {op: [each[0] for each in op.inputs if each] for op in graphs.ops}
    for sources in (in_graphs, _eager_sources(eager)):
        takers: Sources = defaultdict(list)
        for op, given in sources.items():
            for source in given:
                takers[source].append(op)
        _give_gradients_layers(list(sources), takers)
        _follow_values(sources, takers)


def _own_phase(op: AnyOp) -> str | None:
    if op.is_gradient:
        return "backward"
    is_piped = isinstance(op, Op) and op.graph.root.role == "data"
    return "data" if is_piped or op.type in traits.FEEDING else None


def _phase_of_stack(stack: Stack) -> str | None:
    """The outermost sign holds: the layers of a perceptual loss belong to the loss."""
    signs = list(filter(None, map(_sign, stack.frames)))
    if _SETTING_UP in signs:
        return _SETTING_UP
    return next((sign for sign in signs if sign != "forward"), None) or (
        "forward" if signs or stack.layers else None
    )


@cache
def _sign(frame: Frame) -> str | None:
    if not frame.is_keras:
        return "loss" if frame.func == "compute_loss" else None
    if frame.func in _BUILDING:
        return _SETTING_UP
    if frame.func in _FUNCTIONS:
        return _FUNCTIONS[frame.func]
    *folders, file = (frame.file_path or "").replace("\\", "/").rpartition("keras/")[2].split("/")
    if sign := next(filter(None, map(_FOLDERS.get, (*folders, file.removesuffix(".py")))), None):
        return sign
    return "forward" if file in ("layer.py", "base_layer.py") and frame.func == "__call__" else None


def _eager_sources(eager: EagerFlow) -> Sources:
    ops, codes = eager.executions.ops, eager.executions.op_codes
    sources: Sources = {op: [] for op in ops}
    made = np.flatnonzero(eager.in_sources >= 0)
    takers, makers = codes[eager.in_rows[made]], codes[eager.out_rows[eager.in_sources[made]]]
    for at in distinct_rows(takers, makers).tolist():
        sources[ops[takers[at]]].append(ops[makers[at]])
    return sources


def _give_gradients_layers(ops: Sequence[AnyOp], takers: Sources) -> None:
    """That of the forward op. A sum of gradients has none, and is for the layer that takes it."""
    for op in reversed(ops):
        if op.forward:
            op.layers = op.forward.layers
        elif op.is_gradient and not op.layers:
            chains = {taker.layers for taker in takers[op] if taker.is_gradient}
            op.layers = chains.pop() if len(chains) == 1 else ()


def _follow_values(sources: Sources, takers: Sources) -> None:
    """What takes a gradient updates. What is differentiated is the loss if no layer comes after."""
    differentiated = {op.forward for op in sources if op.forward}
    after_a_layer, before_a_layer = set[AnyOp](), set[AnyOp]()
    for op, given in sources.items():
        if op.layers or not after_a_layer.isdisjoint(given):
            after_a_layer.add(op)
        if op.phase is None and any(source.phase in ("backward", "update") for source in given):
            op.phase = "update"
    for op in reversed(sources):
        if (op.layers and op.phase == "forward") or not before_a_layer.isdisjoint(takers[op]):
            before_a_layer.add(op)
        if op.phase is None and op in differentiated:
            op.phase = "loss" if op in after_a_layer and op not in before_a_layer else "forward"
        elif op.phase is None and op.type not in traits.CREATE:
            phases = [taker.phase for taker in takers[op]]
            op.phase = next((each for each in _BY_TAKER if each in phases), None)
            is_given = op.type in traits.PLACEHOLDER and op.phase in ("forward", "loss")
            op.phase = "data" if is_given else op.phase
    for op in sources:
        op.phase = None if op.phase == _SETTING_UP else op.phase
