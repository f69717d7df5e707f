"""Keeps a ReLU as deaf to NaN as it is in the program.

oneDNN fuses a product, its bias and a ReLU into one kernel, which gives 0 for NaN. Traces keep the
three apart, and a ReLU alone hands NaN on: the loss would be NaN where the program's is finite.
What is fused depends on the release, the device and the dtype, so each kind of chain is tried.
"""

import functools
from collections.abc import Hashable
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.probes import probe
from tfdbg_sql.record.rewrite.draft import Draft
from tfdbg_sql.record.rewrite.functions import Step
from tfdbg_sql.record.rewrite.fusions import maker_of, takers_of

_RELUS = ("Relu", "Relu6")
_PRODUCTS = ("MatMul", "Conv2D", "Conv3D", "DepthwiseConv2dNative")
_BETWEEN = ("BiasAdd", "Add", "AddV2", "FusedBatchNormV3")
_MOST_BETWEEN = 2
_UNKNOWN_DIM = 16

# Each op, with the position at which it takes the one before.
Chain = list[tuple[Step, int | None]]
_tried: dict[Hashable, bool] = {}


def swallow_nans(draft: Draft) -> None:
    """Lets each such ReLU take 0 in place of NaN."""
    steps = {step.name: step for step in draft.steps if step.node is not None}
    if not (relus := [step for step in steps.values() if step.node.op in _RELUS]):
        return
    nodes = {name: step.node for name, step in steps.items()}
    takers = takers_of(nodes, draft.function.results)

    def chain_to(step: Step, room: int) -> Chain:
        for at, reference in enumerate(step.node.input):
            name, result = maker_of(reference, nodes)
            if result != 0 or name not in steps or len(takers[name, 0]) != 1:
                continue
            if nodes[name].op in _PRODUCTS:
                return [(steps[name], None), (step, at)]
            if room and nodes[name].op in _BETWEEN and (before := chain_to(steps[name], room - 1)):
                return [*before, (step, at)]
        return []

    for relu in relus:
        if (chain := chain_to(relu, _MOST_BETWEEN)) and _swallows_nan(chain):
            relu.node.input[0] = draft.call(
                _without_nan(relu.op.inputs[0].dtype), relu.node.input[0]
            )
            draft.definition.node_def[-1].device = relu.node.device


@functools.cache
def _without_nan(dtype: Any) -> Any:
    def tfdbg_probe(x: Any) -> Any:
        return tf.where(tf.math.is_nan(x), tf.zeros((), dtype), x)

    return probe(tfdbg_probe, dtype)


def _swallows_nan(chain: Chain) -> bool:
    given = [each for step, at in chain for i, each in enumerate(step.op.inputs) if i != at]
    if not all(each.dtype.is_floating and each.shape.rank is not None for each in given):
        return False
    forms = ((each.dtype, *(dim and min(dim, 2) for dim in each.shape)) for each in given)
    key = (*((step.op.type, step.op.device, at) for step, at in chain), *forms)
    if key not in _tried:
        with internals.unnoticed(), tf.init_scope():
            _tried[key] = _gives_zero(chain, given)
    return _tried[key]


def _gives_zero(chain: Chain, given: list[Any]) -> bool:
    def tfdbg_probe(*arguments: Any) -> Any:
        graph, others, last = tf.compat.v1.get_default_graph(), iter(arguments), None
        for step, at in chain:
            inputs = [last if i == at else next(others) for i in range(len(step.op.inputs))]
            attributes = {name: each for name, each in step.node.attr.items() if name[0] != "_"}
            with tf.device(step.op.device):
                last = graph.create_op(step.op.type, inputs, attrs=attributes).outputs[0]
        return tf.reduce_all(last == 0)

    shapes = ([_UNKNOWN_DIM if dim is None else dim for dim in each.shape] for each in given)
    nans = [tf.fill(dims, tf.cast(np.nan, x.dtype)) for dims, x in zip(shapes, given, strict=True)]
    try:
        function = tf.function(tfdbg_probe, autograph=False).get_concrete_function(*nans)
        return bool(internals.run_unhooked(function, nans)[0])
    except (ValueError, tf.errors.OpError):  # It takes no such size.
        return False
