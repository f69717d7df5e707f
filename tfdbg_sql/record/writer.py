"""Writes one file set, through the native writer that TensorFlow's tracing kernel also uses."""

import errno
import shutil
import socket
import time
import uuid
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfdbg_sql.dump import messages
from tfdbg_sql.dump.modes import LAYERS_FRAME
from tfdbg_sql.record.frames import Frames, utf8
from tfdbg_sql.record.internals import Frame, events, native_writer, present_stack, stack_key
from tfdbg_sql.record.summaries import as_proto

if TYPE_CHECKING:
    from tfdbg_sql.record.training.layers import Chain, Layers

KEEP_EVERYTHING = -1  # As a circular buffer size.
_SPARED_BYTES = 32 << 20  # For the last notes, and for the program.
_SECONDS_BETWEEN_LOOKS = 0.2

_times_opened: Counter[Path] = Counter()


class DumpWriter:
    """It is flushed and never closed: a dataset made while recording would fail if used after."""

    def __init__(self, folder: Path, layers: "Layers") -> None:
        self.folder = folder
        self._layers = layers
        self.run_id = uuid.uuid4().hex[:8]
        # TensorFlow keeps a writer, and its run id, for each spelling of a folder until the
        # process ends. A folder that was emptied and is used again needs a new spelling.
        self.root = str(folder) + "/." * _times_opened[folder]
        _times_opened[folder] += 1
        self.execution_count = 0
        self._host = utf8(socket.gethostname())
        self._frames = Frames(self.root, self.run_id, self._host, _event)
        self._stacks: dict[int, list[str]] = {}
        self._locations: dict[tuple[int, Chain, Frame | None], Any] = {}
        self._notes: dict[str, object] = {}
        self._next_look = 0.0
        native_writer.Init(self.root, self.run_id, KEEP_EVERYTHING)

    def graph(self, **fields: Any) -> None:
        native_writer.WriteDebuggedGraph(self.root, _event(debugged_graph=fields))

    def graph_op(self, wall_time: float, **fields: Any) -> None:
        event = events.DebugEvent(wall_time=wall_time, graph_op_creation=fields)
        native_writer.WriteGraphOpCreation(self.root, event)

    def execution(self, step: int, **fields: Any) -> None:
        self.execution_count += 1
        native_writer.WriteExecution(self.root, _event(step=step, execution=fields))

    def trace(
        self, graph_id: str, op_name: str, slot: int, device: str, mode: int, dtype: Any, array: Any
    ) -> None:
        trace = {"tfdbg_context_id": graph_id, "op_name": op_name, "output_slot": slot}
        trace |= {"tensor_debug_mode": mode, "device_name": device}
        trace |= {"tensor_proto": as_proto(dtype, array)}
        native_writer.WriteGraphExecutionTrace(self.root, _event(graph_execution_trace=trace))

    def trace_attributes(self, graph_id: str) -> dict[str, Any]:
        """With which the op DebugIdentityV2 writes into this dump."""
        return {
            "tfdbg_context_id": graph_id,
            "debug_urls": [f"file://{self.root}"],
            "circular_buffer_size": KEEP_EVERYTHING,
            "tfdbg_run_id": self.run_id,
        }

    def note(self, key: str, value: object) -> bool:
        """Writes a fact about the recording, and says whether it was news."""
        is_news = self._notes.get(key) != value
        if is_news:
            self._notes[key] = value
            self.annotate("recorder", key, value)
        return is_news

    def annotate(self, kind: str, key: object, value: object, data: bytes = b"") -> None:
        ours = messages.DebugEvent(wall_time=time.time(), annotation={"data": data})
        for name, text in (("kind", kind), ("key", key), ("value", value)):
            setattr(ours.annotation, name, utf8(str(text)).encode())
        # TensorFlow's class carries the annotation as an unknown field, into the graphs file.
        event = events.DebugEvent.FromString(ours.SerializeToString())
        native_writer.WriteDebuggedGraph(self.root, event)

    def device_id(self, device_name: str) -> int:
        return int(native_writer.RegisterDeviceAndGetId(self.root, device_name))

    def code_location(self, known_key: int | None = None) -> Any:
        """Of the present stack."""
        stack = known_key or stack_key()
        chain, operation = self._layers.present(stack), self._layers.operations.present(stack)
        if (key := (stack, chain, operation)) not in self._locations:
            if stack not in self._stacks:
                self._stacks[stack] = self.frame_ids(present_stack())
            further = [operation] if operation else []
            if chain:  # Two layers of one class have the same frames. A further one parts them.
                further.append(
                    (__file__, 0, LAYERS_FRAME.format(self._layers.name_of(chain, self)))
                )
            ids = self._stacks[stack] + self.frame_ids(further)
            self._locations[key] = events.CodeLocation(host_name=self._host, stack_frame_ids=ids)
        return self._locations[key]

    def frame_ids(self, frames: list[Frame]) -> list[str]:
        return self._frames.ids(frames)

    def flush(self) -> None:
        self._frames.write()
        native_writer.FlushNonExecutionFiles(self.root)
        native_writer.FlushExecutionFiles(self.root)
        if (now := time.monotonic()) >= self._next_look:
            self._next_look = now + _SECONDS_BETWEEN_LOOKS
            _require_room(self.folder)


def _require_room(folder: Path) -> None:
    """The native writer tells no one of a full disk. A mounted bucket may give no size at all."""
    disk = shutil.disk_usage(folder)
    if disk.total and disk.free < _SPARED_BYTES:
        raise OSError(errno.ENOSPC, f"the disk of {folder} is nearly full")


def _event(**fields: Any) -> Any:
    return events.DebugEvent(wall_time=time.time(), **fields)
