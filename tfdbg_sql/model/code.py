"""The Python code of a run: its source files, stack frames and stacks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from tfdbg_sql.dump.modes import LAYERS_FRAME
from tfdbg_sql.model.infer.frame_files import FrameRecord, SourceRecord, files_of_frames
from tfdbg_sql.model.layers import Chain, Layer
from tfdbg_sql.model.source_lines import source_lines
from tfdbg_sql.model.user_code import is_user_code
from tfdbg_sql.store import positions
from tfdbg_sql.store.rows import RunTables

_LAYERS = re.compile(LAYERS_FRAME.format("(.*)"))
_DIFFERENTIATORS = {"gradient", "imperative_grad", "_GradientsHelper"}
_DISPATCHER = "_gradient_function"


class Frame(NamedTuple):
    file_path: str | None = None
    line: int | None = None
    func: str | None = None
    code: str | None = None
    is_user_code: bool = False

    def is_in(self, folder: str) -> bool:
        return f"/{folder}/" in (self.file_path or "").replace("\\", "/")

    @property
    def is_keras(self) -> bool:
        return not self.is_user_code and (self.is_in("keras") or self.is_in("tf_keras"))

    @property
    def is_keras_loop(self) -> bool:
        return self.func in ("fit", "evaluate", "predict") and self.is_keras

    @property
    def runs_layers(self) -> bool:
        """Whether a Sequential or a functional model is calling its layers."""
        is_models = (self.file_path or "").endswith(("sequential.py", "functional.py"))
        return is_models and self.func == "call" and self.is_keras


LOST_FRAME = Frame()


@dataclass(frozen=True)
class Stack:
    frames: tuple[Frame, ...] = ()  # Outermost first.
    layers: Chain = ()  # That are running.
    layer_made_at: Frame = LOST_FRAME  # The innermost of them.

    @cached_property
    def user_frame(self) -> Frame:
        """The user's line. A layer that a Sequential or a functional model runs has its own."""
        deepest = self._deepest_user_frame
        if self.layer_made_at is LOST_FRAME:
            return deepest
        below = takewhile(lambda frame: frame is not deepest, reversed(self.frames))
        return self.layer_made_at if any(frame.runs_layers for frame in below) else deepest

    @cached_property
    def user_frames(self) -> tuple[Frame, ...]:
        return tuple(frame for frame in self.frames if frame.is_user_code)

    @cached_property
    def _deepest_user_frame(self) -> Frame:
        """`<string>` is mostly code that a library made."""
        in_files = [f for f in self.user_frames if not (f.file_path or "").endswith("<string>")]
        return (in_files or self.user_frames or [LOST_FRAME])[-1]

    @cached_property
    def gradient_depth(self) -> int | None:
        """Where the stack enters TensorFlow's automatic differentiation, if it does."""
        for depth, frame in enumerate(self.frames):
            if frame.func in _DIFFERENTIATORS and frame.is_in("python") and not frame.is_user_code:
                return depth
        return None

    @cached_property
    def is_users_gradient(self) -> bool:
        """Whether the user wrote the gradient that is being computed, as in a custom gradient."""
        depth = self.gradient_depth
        return depth is not None and any(frame.is_user_code for frame in self.frames[depth:])

    @cached_property
    def gradient_rule(self) -> str | None:
        """The function of TensorFlow's that a tape called for an op's gradient: `_SqrtGrad`."""
        if self.gradient_depth is None or self.is_users_gradient:
            return None
        names = [frame.func for frame in self.frames[self.gradient_depth :]]
        return next((name for caller, name in pairwise(names) if caller == _DISPATCHER), None)

    @cached_property
    def keras_loop(self) -> str | None:
        """The outermost of Keras's `fit`, `evaluate` and `predict` on the stack."""
        return next((frame.func for frame in self.frames if frame.is_keras_loop), None)

    @cached_property
    def keras_entry(self) -> Frame | None:
        """The first of Keras's frames below the user's deepest, if Keras made the op."""
        below = takewhile(lambda frame: not frame.is_user_code, reversed(self.frames))
        own = [f for f in below if f.is_keras and f.func != "error_handler"]
        return own[-1] if own else None

    @cached_property
    def is_strategy_thread(self) -> bool:
        """Whether it begins in a thread that a distribution strategy works in."""
        is_thread = any(frame.func == "_bootstrap" for frame in self.frames[:1])
        return is_thread and any(frame.is_in("python/distribute") for frame in self.frames)

    def is_within(self, *functions: str) -> bool:
        """Whether one of these made the op itself, rather than some function that was traced."""
        for frame in reversed(self.frames):
            if frame.func in functions:
                return True
            if frame.func == "func_graph_from_py_func" or frame.is_user_code:
                break
        return False


NO_STACK = Stack()


class Code:
    """The stacks of a run, with each frame's file and text, and whether it is the user's."""

    def __init__(self, run: RunTables, layers: dict[str, Layer]) -> None:
        self._run = run
        self._layers = layers
        [patterns] = run.rows("user_code, library_code", "runs")
        self._sources = run.records(SourceRecord, "source_files", by="event_id")
        self._is_mine = {s.file_path: is_user_code(s.file_path, *patterns) for s in self._sources}
        self._records = run.records(FrameRecord, "frames", by="event_id")
        stacks = dict(run.rows("stack_id, frame_ids", "stacks", by="stack_id"))
        files = files_of_frames(self._records, self._sources, stacks.values(), self._losses())
        texts = self._lines_of_frames(files)
        self._frames = {
            record.event_id: Frame(
                path := files[record.event_id].file_path if record.event_id in files else None,
                record.line,
                record.func,
                texts.get(record.event_id),
                self._is_mine.get(path or "", False),
            )
            for record in self._records
        }
        self._by_id = by_id = {r.frame_id: self._frames[r.event_id] for r in self._records}
        self.made_at = {
            layer: self.stack_of(layer.frame_ids).user_frame for layer in layers.values()
        }
        self.stacks = {stack_id: self.stack_of(frame_ids) for stack_id, frame_ids in stacks.items()}
        self.missing_frames = len({id_ for ids in stacks.values() for id_ in ids} - by_id.keys())
        self.frame_times = [record.wall_time for record in self._records]
        self.frames_without_file = len(self._records) - len(files)

    def stack(self, stack_id: int | None) -> Stack:
        return NO_STACK if stack_id is None else self.stacks.get(stack_id, NO_STACK)

    def stack_of(self, frame_ids: Sequence[str]) -> Stack:
        frames = tuple([self._by_id.get(frame_id, LOST_FRAME) for frame_id in frame_ids])
        if not frames or not (match := _LAYERS.fullmatch(frames[-1].func or "")):
            return Stack(frames)
        chain = self.chain(match[1])
        return Stack(frames[:-1], chain, self.made_at[chain[-1]] if chain else LOST_FRAME)

    def chain(self, ids: str) -> Chain:
        """Empty if the record of one of the layers is lost."""
        chain = tuple(self._layers[id_] for id_ in ids.split("/") if id_ in self._layers)
        return chain if len(chain) == ids.count("/") + 1 else ()

    @cached_property
    def user_texts(self) -> dict[str, list[str]]:
        """The lines of each of the user's files whose text was recorded."""
        mine = {s.file_path: s.text_id for s in self._sources if self._is_mine[s.file_path]}
        ids = ", ".join(str(text_id) for text_id in mine.values() if text_id is not None) or "NULL"
        query = f"SELECT text_id, lines FROM internal.source_texts WHERE text_id IN ({ids})"
        texts = dict(self._run.sql(query))
        return {path: texts[text_id] for path, text_id in mine.items() if text_id in texts}

    def write_links(self) -> None:
        mine = ((source.event_id, self._is_mine[source.file_path]) for source in self._sources)
        self._run.insert("source_links", ({"event_id": id_, "is_user_code": m} for id_, m in mine))
        frames = (
            {"event_id": id_, "file_path": path, "code": code, "is_user_code": is_mine}
            for id_, (path, _, _, code, is_mine) in self._frames.items()
            if path is not None
        )
        self._run.insert("frame_links", frames)

    def _losses(self) -> list[int]:
        """Where source records are damaged."""
        kind = positions.FILE_KINDS.index("source_files")
        errors = self._run.rows("event_id", "problems", "severity = 'error'")
        return [id_ for (id_,) in errors if positions.file_of(id_) - positions.set_of(id_) == kind]

    def _lines_of_frames(self, files: dict[int, SourceRecord]) -> dict[int, str]:
        wanted = {
            record.event_id: (source.text_id, record.line)
            for record in self._records
            if (source := files.get(record.event_id)) and source.text_id and record.line
        }
        texts = source_lines(self._run.connection, set(wanted.values()))
        return {event_id: texts[place] for event_id, place in wanted.items() if place in texts}
