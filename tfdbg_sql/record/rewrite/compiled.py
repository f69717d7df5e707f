"""Traces a function that XLA compiles. It fills a log, which it returns as a further result.

The log is one int64 vector, handed through every call, branch and loop. Its first word is where
the next entry goes, and its second how many words the loops asked for. An entry is the number of
its layout, and then its parts.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import summaries
from tfdbg_sql.record.readings import Reading
from tfdbg_sql.record.rewrite import compiled_probes as probes
from tfdbg_sql.record.rewrite.draft import Draft
from tfdbg_sql.record.rewrite.functions import CALLS, LOOPS, Function, Step
from tfdbg_sql.record.rewrite.likeness import Likeness
from tfdbg_sql.record.rewrite.log_entry import Entry, Layout
from tfdbg_sql.record.rewrite.nodes import PREFIX

_INT64 = tf.int64.as_datatype_enum


class CompiledTracer:
    def __init__(self, draft: Draft, mode: Mode, layouts: list[Layout], is_in_loop: bool) -> None:
        self._draft = draft
        self._mode = mode
        self._layouts = layouts
        self._is_in_loop = is_in_loop
        self._likeness = Likeness()
        self._entry = Entry(draft, self._likeness)
        self._log = f"{PREFIX}_log"
        self.words = 0  # Of its entries, with one turn of each loop.

    def trace(self, step: Step) -> None:
        self._likeness.note(step)
        for output in self._draft.outputs(step):
            size, dtype = output.size, output.dtype
            is_kept = summaries.mode_for(self._mode, dtype, size) and dtype in summaries.REALS
            if is_kept and (output.shape.rank or 0) <= probes.MAX_RANK:
                self._entry.add(self._draft.function.graph_id, output)

    def trace_verdict(self, condition: Function, goes_on: bool) -> None:
        """A loop's condition can return no log, but what it said is known. That parts the turns."""
        if (output := condition.verdict) and summaries.mode_for(self._mode, output.dtype, 1):
            said = self._draft.constant(goes_on)
            self._entry.add(condition.graph_id, output._replace(reference=said))

    def take(self, readings: list[Reading]) -> None:
        self._entry.add_readings(readings, self._draft.take(readings, is_compiled=True))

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
            empty = draft.inline(probes.empty_log(), capacity)
            self._log = empty if self._log == start else self._log
            draft.redirect({start: empty})
        draft.definition.signature.output_arg.add(name=f"{PREFIX}_filled", type=_INT64)
        draft.definition.ret[f"{PREFIX}_filled"] = self._log

    def _append(self) -> None:
        draft, layout = self._draft, self._entry.layout
        if not layout.lengths:
            return
        number = draft.constant(np.array([len(self._layouts)], np.int64))
        words = draft.join([number, *self._entry.words()], tf.int64)
        self._log = draft.inline(probes.appender(self._is_in_loop), self._log, words)
        self._layouts.append(layout)
        self.words += 1 + sum(layout.lengths.values())
        self._entry = Entry(draft, self._likeness)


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
