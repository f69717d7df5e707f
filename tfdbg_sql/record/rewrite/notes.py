"""Writes down what making a twin finds out: a function's calls, and the ops that leave no trace."""

import functools
import json
from collections.abc import Callable
from typing import Any

from tfdbg_sql.record.rewrite.functions import CALLS, Function, Lookup, Step, callees, known_callees
from tfdbg_sql.record.rewrite.liveness import Live, Liveness
from tfdbg_sql.record.writer import DumpWriter


class TwinNotes:
    def __init__(
        self,
        writer: DumpWriter,
        lookup: Lookup,
        liveness: Liveness,
        describe_ops: Callable[[Function], None],
    ) -> None:
        self._writer = writer
        self._lookup = lookup
        self._liveness = liveness
        self._describe_ops = functools.cache(describe_ops)
        self._describe_unused = functools.cache(lambda function: self.describe(function, Live()))

    def describe(self, function: Function, live: Live) -> None:
        steps = function.steps.values()
        structure = {
            "arguments": [tensor.op.name for tensor in function.arguments],
            "results": [tensor.name for tensor in function.returned],
            "calls": [self._call(step, live) for step in steps if callees(step.node)],
        }
        self._writer.annotate("function", function.graph_id, json.dumps(structure))
        self._describe_ops(function)
        self.left_out("unused", function, dead := _dead(function, live))
        for callee in known_callees(dead, self._lookup):
            self._describe_unused(callee)

    def left_out(self, kind: str, function: Function, steps: list[Step]) -> None:
        if names := [step.op.name for step in steps if step.node is not None]:
            self._writer.annotate(kind, function.graph_id, " ".join(names))

    def _call(self, step: Step, live: Live) -> dict[str, Any]:
        parts = [self._lookup(callee.name) for callee in callees(step.node)]
        runs, unused = step.name in live.steps, []
        if runs and step.node.op in CALLS and parts[0]:
            unused = _dead(parts[0], self._liveness.of(parts[0], live.wanted[step.name]))
        return {
            "name": step.op.name,
            "inputs": [tensor.name for tensor in step.op.inputs],
            "graph_ids": [part and part.graph_id for part in parts],
            "runs": runs,
            "unused": [each.op.name for each in unused],
        }


def _dead(function: Function, live: Live) -> list[Step]:
    return [step for step in function.steps.values() if step.name not in live.steps]
