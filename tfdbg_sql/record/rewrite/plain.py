"""Traces a function that is not compiled: after every few ops, a call writes their traces."""

from collections import deque
from typing import Any

import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import probes, summaries
from tfdbg_sql.record.rewrite.bundle import BundledTraces
from tfdbg_sql.record.rewrite.draft import Draft
from tfdbg_sql.record.rewrite.functions import Output, Step, source_of
from tfdbg_sql.record.rewrite.likeness import Likeness
from tfdbg_sql.record.rewrite.stretch import Context, SingleTraces, Stretch, opener
from tfdbg_sql.record.writer import DumpWriter

_STATEFUL = {"PartitionedCall": "StatefulPartitionedCall"}
_STATEFUL |= {f"Stateless{op}": op for op in ("If", "Case", "While")}
_MEANT_TO_RAISE = ("Assert", "CheckNumerics", "CheckNumericsV2")
# Elements that may wait for their traces. Left alone, a step would hold all its tensors at once.
_MOST_AHEAD = 1 << 23


class PlainTracer:
    """Each stretch is written after the one before, so that traces are in the program's order."""

    def __init__(self, draft: Draft, mode: Mode, writer: DumpWriter, may_wait: bool) -> None:
        self._draft = draft
        self._mode = mode
        self._stretch: Stretch | None = None
        self._last: list[str] = []  # What the next stretch waits for.
        self._likeness = Likeness()
        attributes = writer.trace_attributes(draft.function.graph_id)
        self._context = Context(mode, attributes, self._likeness, draft.function.is_of_dataset)
        self._may_wait = may_wait
        self._early = _needed_early(draft)
        self._recent: deque[tuple[str, int]] = deque()  # Stretches, and the elements of each.
        self._due: str | None = None  # The one before those.

    def begin_outermost(self) -> None:
        self._last = [f"^{self._draft.add(opener(), device='/device:CPU:0').name}"]

    def trace(self, step: Step) -> None:
        self._likeness.note(step)
        if step.op.type in _MEANT_TO_RAISE:  # What led up to it must be written by then.
            self._wait_for_traces(step.node)
        outputs = list(self._draft.outputs(step))
        is_large = any(probes.is_large(output.size) for output in outputs)
        if self._due and is_large and self._can_wait(step.node):
            step.node.input.append(self._due)
        for output in outputs:
            if mode := summaries.mode_for(self._mode, output.dtype, output.size):
                self._stretch_for(output, _device_for(step.op.device, output.dtype)).trace(
                    output, mode
                )

    def take_turn(self, node: Any) -> None:
        """Puts a node that writes traces of its own in line."""
        node.op = _STATEFUL.get(node.op, node.op)
        self._wait_for_traces(node)
        self._last.append(f"^{node.name}")

    def finish(self, is_condition: bool) -> None:
        self._end_stretch()
        definition = self._draft.definition
        if is_condition:  # A loop waits for its condition's result, but not for its effects.
            [result] = definition.signature.output_arg
            given, dtype = definition.ret[result.name], tf.as_dtype(result.type)
            copy = self._draft.add("Identity", given, *self._last, T=dtype)
            definition.ret[result.name] = f"{copy.name}:output:0"
        self._draft.run_at_the_end(*self._last)

    def _wait_for_traces(self, node: Any) -> None:
        self._end_stretch()
        if self._can_wait(node):
            node.input.extend(self._last)

    def _can_wait(self, node: Any) -> bool:
        return self._may_wait and node is not None and node.name not in self._early

    def _stretch_for(self, output: Output, device: str) -> Stretch:
        is_bundled = self._mode is Mode.FULL_NUMERICS and output.dtype in summaries.REALS
        if stretch := self._stretch:
            is_alike = (stretch.device, isinstance(stretch, BundledTraces)) == (device, is_bundled)
            if is_alike and stretch.has_room_for(output):
                return stretch
            self._end_stretch()
        self._stretch = (BundledTraces if is_bundled else SingleTraces)(self._context, device)
        return self._stretch

    def _end_stretch(self) -> None:
        if stretch := self._stretch:
            node = stretch.add_to(self._draft, self._last)
            self._stretch, self._last = None, [f"^{node.name}"]
            self._recent.append((f"^{node.name}", stretch.elements))
            while sum(elements for _, elements in self._recent) > _MOST_AHEAD:
                self._due, _ = self._recent.popleft()


def _device_for(device: str, dtype: Any) -> str:
    """Where a tensor is summarised. All ops of a stretch must have kernels for that one device."""
    if dtype in probes.GPU_DTYPES:
        return device
    return str(
        tf.DeviceSpec.from_string(device).replace(device_type="CPU", device_index=0).to_string()
    )


def _needed_early(draft: Draft) -> set[str]:
    """The steps that an earlier one depends on, as after a gradient gave a loop further inputs."""
    steps, seen, early = draft.function.steps, set[str](), set[str]()
    for name, step in steps.items():
        seen.add(name)
        later = [step]
        while later:
            node = later.pop().node
            sources = {source_of(each)[0] for each in (node.input if node is not None else ())}
            later += [steps[source] for source in sources - seen - early]
            early |= sources - seen
    return early
