"""Traces a function that XLA compiles. It fills a log, which it returns as a further result.

The log is one int64 vector, handed through every call, branch and loop. Its first word is where
the next entry goes, and its second how many words the loops asked for. An entry is the number of
a stretch of ops; the bits of each of their tensors, or of its form; and what was measured.
"""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import FEW_ELEMENTS, Mode
from tfdbg_sql.record import summaries
from tfdbg_sql.record.rewrite import compiled_probes as probes
from tfdbg_sql.record.rewrite.draft import Draft
from tfdbg_sql.record.rewrite.functions import CALLS, LOOPS, Function, Output, Step
from tfdbg_sql.record.rewrite.likeness import Likeness
from tfdbg_sql.record.rewrite.nodes import PREFIX

# Of a stretch. Its tensors are in memory together, and each stretch takes long to compile.
_MOST_TENSORS = 256
_MOST_ELEMENTS = 1 << 22
_INT64 = tf.int64.as_datatype_enum


class Logged(NamedTuple):
    graph_id: str
    output: Output
    words: int
    measured: int | None = None  # Which of the entry's measurings is its. None if it is whole.
    is_projected: bool = False


class CompiledTracer:
    def __init__(
        self, draft: Draft, mode: Mode, stretches: list[list[Logged]], is_in_loop: bool
    ) -> None:
        self._draft = draft
        self._mode = mode
        self._stretches = stretches
        self._is_in_loop = is_in_loop
        self._waiting: list[tuple[Logged, str]] = []
        self._likeness = Likeness()
        self._measured: dict[str, tuple[int, str]] = {}  # Each tensor's number, and its `rows`.
        self._elements = 0
        self._log = f"{PREFIX}_log"
        self.words = 0  # Of its entries, with one turn of each loop.

    def trace(self, step: Step) -> None:
        self._likeness.note(step)
        for output in self._draft.outputs(step):
            size, dtype = output.size, output.dtype
            is_kept = summaries.mode_for(self._mode, dtype, size) and dtype in summaries.REALS
            if not is_kept or (output.shape.rank or 0) > probes.MAX_RANK:
                continue
            if size is not None and size <= FEW_ELEMENTS:
                logged = Logged(self._draft.function.graph_id, output, size)
                self._waiting.append((logged, self._call(probes.elements(dtype), output.reference)))
            else:
                self._measure(output)
            if len(self._waiting) >= _MOST_TENSORS or self._elements >= _MOST_ELEMENTS:
                self._append()

    def _measure(self, output: Output) -> None:
        elements = self._likeness.original(output.reference)
        if elements not in self._measured:
            rows = self._call(probes.rows(output.dtype, output.size is not None), output.reference)
            self._measured[elements] = len(self._measured), rows
            self._elements += _MOST_ELEMENTS // 32 if output.size is None else output.size
        may_be_small = output.size is None
        is_projected = output.is_landmark and self._mode is Mode.FULL_NUMERICS
        words = probes.FORM_WORDS + may_be_small * FEW_ELEMENTS + is_projected
        number, _ = self._measured[elements]
        logged = Logged(self._draft.function.graph_id, output, words, number, is_projected)
        form = probes.form(output.dtype, may_be_small, is_projected)
        self._waiting.append((logged, self._call(form, output.reference)))

    def trace_verdict(self, condition: Function, goes_on: bool) -> None:
        """A loop's condition can return no log, but what it said is known. That parts the turns."""
        if (output := condition.verdict) and summaries.mode_for(self._mode, output.dtype, 1):
            word = self._draft.constant(np.array([goes_on], np.int64))
            self._waiting.append((Logged(condition.graph_id, output, 1), word))

    def hand_through(self, node: Any, words: int) -> None:
        """To a node whose functions take the log and return it."""
        self._append()
        self.words += words
        node.input.insert(sum(not name.startswith("^") for name in node.input), self._log)
        if node.op not in LOOPS:  # A loop has one list of types for both.
            node.attr["Tin"].list.type.append(_INT64)
        self._log = add_result(node)

    def finish(self, is_entry: bool, has_loop: bool) -> None:
        """The function in which XLA begins makes the log, and the others take it."""
        self._append()
        draft, start = self._draft, f"{PREFIX}_log"
        if not is_entry:
            add_argument(draft.definition)
        else:
            capacity = draft.constant(self.words + has_loop * probes.LOOP_WORDS)
            empty = self._call(probes.empty_log(), capacity)
            self._log = empty if self._log == start else self._log
            draft.redirect({start: empty})
        draft.definition.signature.output_arg.add(name=f"{PREFIX}_filled", type=_INT64)
        draft.definition.ret[f"{PREFIX}_filled"] = self._log

    def _call(self, probe: Any, *inputs: str) -> str:
        """By PartitionedCall. XLA does not find a function that a branch names as an op."""
        takes, gives = ([each.dtype for each in side] for side in (probe.inputs, probe.outputs))
        node = self._draft.add("PartitionedCall", *inputs, Tin=takes, Tout=gives)
        node.attr["f"].func.name = probe.name
        return f"{node.name}:output:0"

    def _append(self) -> None:
        if not self._waiting:
            return
        draft, stretch = self._draft, [logged for logged, _ in self._waiting]
        pieces = [draft.constant(np.array([len(self._stretches)], np.int64))]
        pieces += [piece for _, piece in self._waiting]
        if rows := [rows for _, rows in self._measured.values()]:
            sizes = [each.removesuffix(":0") + ":1" for each in rows]
            both = draft.join(rows, tf.float64), draft.join(sizes, tf.int32)
            pieces.append(self._call(probes.measurer(), *both))
        entry = draft.join(pieces, tf.int64)
        self._log = self._call(probes.appender(self._is_in_loop), self._log, entry)
        self._stretches.append(stretch)
        self.words += 1 + sum(each.words for each in stretch) + len(rows) * probes.MEASURED_WORDS
        self._waiting, self._measured, self._elements = [], {}, 0


def add_argument(definition: Any) -> None:
    definition.signature.input_arg.add(name=f"{PREFIX}_log", type=_INT64)
    if "_input_shapes" in definition.attr:
        definition.attr["_input_shapes"].list.shape.add(unknown_rank=True)


def add_result(node: Any) -> str:
    """Lets a node give the log too, and returns the reference to that."""
    types = node.attr["T" if node.op in LOOPS else "Tout"].list.type
    types.append(_INT64)
    for name in ("_output_shapes",) if node.op in CALLS else ("_output_shapes", "output_shapes"):
        if name in node.attr and len(node.attr[name].list.shape) == len(types) - 1:
            node.attr[name].list.shape.add(unknown_rank=True)
    node.ClearField("experimental_type")
    return f"{node.name}:output:{len(types) - 1}"
