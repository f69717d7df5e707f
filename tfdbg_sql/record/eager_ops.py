"""Records eager ops and calls of functions from Python."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import attributes, summaries
from tfdbg_sql.record.internals import tensor_id
from tfdbg_sql.record.readings import Readings
from tfdbg_sql.record.settings import Settings
from tfdbg_sql.record.writer import DumpWriter


def is_call(op_type: str) -> bool:
    return op_type.startswith(("__inference_", "__forward_", "__backward_"))


class EagerOps:
    def __init__(self, settings: Settings, writer: DumpWriter, readings: Readings) -> None:
        self._readings = readings
        self.listener: Callable[..., None] = lambda *_: None  # Of each op that is written.
        self.last_call = 0  # Its number among the executions, from 1.
        self._settings = settings
        self._mode = Mode[settings.mode]
        self._writer = writer
        self._recorded: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._replayed: set[int] = set()
        self._described: dict[tuple[str, str], tuple[dict[str, Any], set[int]]] = {}
        self.graph_ids: dict[str, str | None] = {}  # By function name.

    def record(
        self,
        step: int,
        op_type: str,
        inputs: Any,
        outputs: Any,
        location: Any,
        output_ids: list[int] | None = None,  # If the outputs only stand for the program's own.
        attrs: Any = (),
    ) -> None:
        write = functools.partial(self._write, step, location, self._settings.keeps(op_type))
        is_traced_inside = self.graph_ids.get(op_type) is not None  # As the function's arguments.
        for tensor in inputs:
            if self._is_summarised(tensor) and tensor_id(tensor) not in self._recorded:
                self._recorded[tensor_id(tensor)] = tensor
                is_new = tensor_id(tensor) not in self._replayed
                if self._settings.keeps(op_type) and is_new and not is_traced_inside:
                    write("_EagerConst", (), (tensor,))  # It came from numpy, or is a constant.
        for tensor in outputs:
            self._recorded[tensor_id(tensor)] = tensor
        self._replayed.update(output_ids or ())
        if attrs:
            self._describe(op_type, attrs, location)
        write(op_type, inputs, outputs, output_ids, attrs)
        if is_call(op_type):
            self.last_call = self._writer.execution_count
            self._readings.write_taken(f"execution {self.last_call}")

    def note_validation(self, batches: range | None) -> None:
        """Says which batches of a validation the last call began with and may have run, if any."""
        if batches:
            self._writer.annotate("validation", self.last_call, f"{batches[0]} {batches[-1]}")

    def _describe(self, op_type: str, attrs: Any, location: Any) -> None:
        """Once for each place."""
        if (key := (op_type, repr(attrs))) not in self._described:
            self._described[key] = attributes.of_eager_op(op_type, attrs), set()
        described, places = self._described[key]
        if id(location) not in places:
            places.add(id(location))
            self._writer.annotate("eager_op", op_type, attributes.at_place(described, location))

    def _is_summarised(self, tensor: Any) -> bool:
        return self._mode is not Mode.NO_TENSOR and bool(
            summaries.mode_for(self._mode, tensor.dtype, 0)
        )

    def _write(
        self,
        step: int,
        location: Any,
        is_kept: bool,
        op_type: str,
        inputs: Any,
        outputs: Any,
        output_ids: list[int] | None = None,
        attrs: Any = (),
    ) -> None:
        mode, kept = self._summaries(outputs if is_kept else ())
        self._writer.execution(
            step,
            op_type=op_type,
            graph_id=self.graph_ids.get(op_type),
            num_outputs=len(outputs),
            input_tensor_ids=[tensor_id(tensor) for tensor in inputs],
            output_tensor_ids=output_ids or [tensor_id(tensor) for tensor in outputs],
            output_tensor_device_ids=[self._writer.device_id(tensor.device) for tensor in outputs],
            tensor_debug_mode=int(mode),
            tensor_protos=kept,
            code_location=location,
        )
        self.listener(op_type, inputs, outputs, attrs)

    def _summaries(self, outputs: Any) -> tuple[Mode, list[Any]]:
        """One for each output, empty where the mode says nothing, so that slots stay certain."""
        own = {self._mode_for(tensor) for tensor in outputs if self._is_summarised(tensor)}
        # An execution has one mode. FULL_NUMERICS keeps the elements of a small tensor too.
        mode = next(
            (mode for mode in (self._mode, Mode.SHAPE, Mode.FULL_TENSOR) if mode in own), None
        )
        if mode is None:
            return self._mode, []
        return mode, [self._summary(mode, tensor) for tensor in outputs]

    def _mode_for(self, tensor: Any) -> Mode | None:
        return summaries.mode_for(self._mode, tensor.dtype, tensor.shape.num_elements())

    def _summary(self, mode: Mode, tensor: Any) -> Any:
        is_measured = mode is not Mode.FULL_NUMERICS or tensor.dtype in summaries.REALS
        try:
            if self._is_summarised(tensor) and is_measured:
                return summaries.of_eager_tensor(self._mode, mode, tensor)
        except tf.errors.OpError:  # It has no single value: it is spread over several devices.
            pass
        return {}
