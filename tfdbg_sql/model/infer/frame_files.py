"""Finds the source file of each stack frame.

A frame names its file by an index. That is the file's position among the source records, unless
several threads or file sets each counted, or a record was lost. Then the order of writing tells:
TensorFlow writes a source record just before the first frame that refers to it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tfdbg_sql.store.positions import set_of


class SourceRecord(NamedTuple):
    event_id: int
    wall_time: float
    file_path: str
    text_id: int | None


class FrameRecord(NamedTuple):
    event_id: int
    wall_time: float
    frame_id: str
    file_index: int
    line: int | None
    func: str | None


def files_of_frames(
    frames: Sequence[FrameRecord],
    sources: Sequence[SourceRecord],
    stacks: Iterable[Sequence[str]],
    losses: Sequence[int],
) -> dict[int, SourceRecord]:
    """The source record for each frame's event id. Frames whose file is lost are left out.

    `losses` are the positions of damage among the source records.
    """
    one_counter = len({source.file_path for source in sources}) == len(sources)
    one_set = len({set_of(source.event_id) for source in sources}) <= 1
    files = _by_position(frames, sources, losses) if one_counter and one_set else None
    return _by_order_of_writing(frames, sources, _writers(stacks)) if files is None else files


def _by_position(
    frames: Sequence[FrameRecord], sources: Sequence[SourceRecord], losses: Sequence[int]
) -> dict[int, SourceRecord] | None:
    """Takes each loss for one record. None if there are signs that the count is off."""
    by_id = {source.event_id: source for source in sources}
    by_index = {i: by_id.get(id_) for i, id_ in enumerate(sorted([*by_id, *losses]))}
    pairs = [(frame, source) for frame in frames if (source := by_index.get(frame.file_index))]
    surplus = max((frame.file_index + 1 for frame in frames), default=0) - len(by_index)
    in_order = all(source.wall_time <= frame.wall_time for frame, source in pairs)
    is_sure = (in_order and surplus == 0) if losses else (in_order or surplus <= 0)
    return {frame.event_id: source for frame, source in pairs} if is_sure else None


def _writers(stacks: Iterable[Sequence[str]]) -> dict[str, str]:
    """Each thread that records has frame ids of its own, and its stacks all end in the same one."""
    return {frame_id: stack[-1] for stack in stacks for frame_id in stack}


def _by_order_of_writing(
    frames: Sequence[FrameRecord], sources: Sequence[SourceRecord], writers: dict[str, str]
) -> dict[int, SourceRecord]:
    unclaimed: dict[int, list[SourceRecord]] = defaultdict(list)
    for source in sources:
        unclaimed[set_of(source.event_id)].append(source)
    named: dict[tuple[str | None, int], SourceRecord] = {}
    last_frame_time: dict[str | None, float] = {}
    files = {}
    for frame in frames:
        writer, candidates = writers.get(frame.frame_id), unclaimed[set_of(frame.event_id)]
        if writer is None or (writer, frame.file_index) not in named:
            since = last_frame_time.get(writer, -math.inf)
            if fresh := next(
                (s for s in candidates if since <= s.wall_time <= frame.wall_time), None
            ):
                candidates.remove(fresh)
                named[writer, frame.file_index] = named[None, frame.file_index] = fresh
        last_frame_time[writer] = frame.wall_time
        if (writer, frame.file_index) in named:
            files[frame.event_id] = named[writer, frame.file_index]
    return files
