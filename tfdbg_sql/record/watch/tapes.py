"""Keeps what a function takes from outside, such as its batches, and plays that back to it.

A function that takes nothing so runs as it is. Any other runs as a copy, which also puts what it
took on a tape. In a replay the tape stands in for the op, and an op with no output is left out.
"""

import functools
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.rewrite.functions import callees, source_of, typed_outputs
from tfdbg_sql.record.rewrite.nodes import Nodes, original_name, twin_name
from tfdbg_sql.record.watch.effects import touch_of

Use = Literal["keeping", "replay"]
_HOST = "/device:CPU:0"


class Tape(NamedTuple):
    """The outputs of one op, each time that it ran."""

    name: str
    dtypes: tuple[Any, ...]

    def attributes(self, use: Use) -> dict[str, Any]:
        return {"dtypes": list(self.dtypes), "shared_name": f"tfdbg/{use}/{self.name}"}

    def take(self, use: Use) -> list[Any]:
        """Empties it."""
        attributes = self.attributes(use)
        with tf.device(_HOST):
            count = int(tf.raw_ops.StageSize(**attributes))
            return [tf.raw_ops.Unstage(**attributes) for _ in range(count)]

    def load(self, entries: list[Any]) -> None:
        self.take("replay")
        with tf.device(_HOST):
            for values in entries:
                name = self.attributes("replay")["shared_name"]
                tf.raw_ops.Stage(values=values, shared_name=name)


class Copy(NamedTuple):
    name: str  # That of the function itself, if it needs no change.
    tapes: frozenset[Tape]


class Copies:
    def __init__(self) -> None:
        self.of = functools.cache(self._make)

    def _make(self, name: str, use: Use) -> Copy:
        draft = Nodes(internals.function_definition(name))
        if internals.must_compile(draft.definition):  # XLA reaches nothing outside.
            return Copy(name, frozenset())
        is_changed, tapes = False, set[Tape]()
        for node in list(draft.definition.node_def):
            for place in callees(node):
                inner = self.of(place.name, use)
                is_changed |= inner.name != place.name
                place.name = inner.name
                tapes |= inner.tapes
            touch = "nothing" if callees(node) else touch_of(node)
            # The state of a random op lives in its kernel, and a copy gets kernels of its own.
            is_changed |= use == "replay" and touch in ("randomness", "outside")
            if touch == "outside":
                tapes.update(_rewrite(draft, node, use))
        if not (is_changed or tapes):
            return Copy(name, frozenset())
        draft.rename(twin_name(name))
        internals.define_function(draft.definition)
        return Copy(draft.definition.signature.name, frozenset(tapes))


def _rewrite(draft: Nodes, node: Any, use: Use) -> Iterator[Tape]:
    outputs = dict(typed_outputs(node))
    if not outputs:
        if use == "replay":
            _turn_into(draft, node, "NoOp")
        return
    function = original_name(draft.definition.signature.name)
    tape = Tape(f"{function}/{node.name}", tuple(outputs.values()))
    (_keep if use == "keeping" else _play_back)(draft, node, list(outputs), tape)
    yield tape


def _keep(draft: Nodes, node: Any, outputs: list[str], tape: Tape) -> None:
    """Whatever waits for the op waits for the tape too, which so keeps the op's order."""
    definition = draft.definition
    takers = [n for n in definition.node_def if node.name in (source_of(i)[0] for i in n.input)]
    stage = draft.add("Stage", *outputs, device=_HOST, **tape.attributes("keeping"))
    for taker in takers:
        taker.input.append(f"^{stage.name}")
    for effect, name in list(definition.control_ret.items()):
        if name == node.name:
            definition.control_ret[effect] = stage.name


def _play_back(draft: Nodes, node: Any, outputs: list[str], tape: Tape) -> None:
    """Past the end of the tape, it raises. `Unstage` alone would wait for ever."""
    attributes = tape.attributes("replay")
    size = draft.add("StageSize", *_waits(node), device=_HOST, **attributes)
    has_more = draft.add("Cast", f"{size.name}:size:0", SrcT=tf.int32, DstT=tf.bool)
    guard = draft.add("Assert", f"{has_more.name}:y:0", f"{size.name}:size:0", T=[tf.int32])
    _turn_into(draft, node, "Unstage", **attributes)
    node.input.append(f"^{guard.name}")
    draft.redirect({old: f"{node.name}:values:{at}" for at, old in enumerate(outputs)})


def _turn_into(draft: Nodes, node: Any, op: str, **attributes: Any) -> None:
    name, waits = node.name, _waits(node)
    node.CopyFrom(draft.add(op, *waits, device=_HOST, **attributes))
    node.name = name
    del draft.definition.node_def[-1]


def _waits(node: Any) -> list[str]:
    return [name for name in node.input if name.startswith("^")]
