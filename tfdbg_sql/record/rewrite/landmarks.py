"""The ops whose tensors get a projection. It costs a pass, so most do without."""

import re
from collections.abc import Iterable

from tfdbg_sql.record.rewrite.functions import Step, source_of

_BACKWARD = re.compile(r"(.*/)?(gradient_tape|gradients(_\d+)?)/")
# Only a projection shows what these do. Elsewhere a change of order begins at an argument.
REORDERING = frozenset({"ReverseV2", "ReverseSequence", "Roll", "Transpose", "StridedSlice"})
REORDERING |= {"GatherV2", "GatherNd", "ConcatV2", "Pack", "RandomShuffle", "ArgMax", "ArgMin"}


def landmarks(steps: Iterable[Step], results: Iterable[str]) -> set[str]:
    """Arguments and results; and in the forward pass, weights and what leaves a layer's scope."""
    by_name = {step.name: step for step in steps}
    found = {source_of(result)[0] for result in results}
    found |= {name for name, step in by_name.items() if step.node is None}
    reads: dict[str, str] = {}  # The first of each variable.
    for step in _forward(by_name):
        if step.op.type == "ReadVariableOp":
            reads.setdefault(step.node.input[0], step.name)
        elif step.op.type in REORDERING:
            found.add(step.name)
        for source in filter(None, map(by_name.get, _sources(step))):
            scope = source.op.name[: source.op.name.rfind("/") + 1]
            if not step.op.name.startswith(scope) and source.op.type != "Const":
                found.add(source.name)
    for step in reversed(by_name.values()):  # An Identity has no trace.
        if step.name in found and step.op.type == "Identity":
            found.update(_sources(step))
    return found | set(reads.values())


def _forward(steps: dict[str, Step]) -> list[Step]:
    """Neither computed from a gradient, nor in the scope of such an op, as an optimizer's are."""
    backward: set[str] = set()
    for name, step in steps.items():
        if _BACKWARD.match(step.op.name) or not backward.isdisjoint(_sources(step)):
            backward.add(name)
    scopes = {_top_scope(steps[name]) for name in backward} - {""}
    ops = (step for name, step in steps.items() if step.node is not None and name not in backward)
    return [step for step in ops if _top_scope(step) not in scopes]


def _sources(step: Step) -> list[str]:
    inputs = () if step.node is None else step.node.input
    return [each.partition(":")[0] for each in inputs if each[0] != "^"]


def _top_scope(step: Step) -> str:
    return str(step.op.name[: step.op.name.find("/") + 1])
