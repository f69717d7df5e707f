"""Execution events as columns, from protobuf objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.dump.arrays import Indices
from tfdbg_sql.dump.tensor_batch import TensorBatch, Tensors


class Lists(NamedTuple):
    """A list of numbers for each event."""

    counts: Indices
    values: Indices  # Of all the lists, one after another.


class Interned(NamedTuple):
    """A byte string for each event."""

    codes: Indices
    distinct: list[bytes]


@dataclass(frozen=True)
class Executions:
    offsets: Indices
    wall_times: NDArray[np.float64]
    event_steps: Indices
    op_types: Interned
    num_outputs: Indices
    graph_ids: Interned
    input_ids: Lists
    output_ids: Lists
    modes: Indices
    tensor_counts: Indices
    tensors: Tensors  # A row for each tensor of each event, one after another.
    code_locations: Interned
    device_ids: Lists


def from_messages(offsets: Sequence[int], events: Sequence[Any]) -> Executions:
    executions = [event.execution for event in events]

    def each(field: str) -> list[Any]:
        return [getattr(execution, field) for execution in executions]

    modes, protos = each("tensor_debug_mode"), each("tensor_protos")
    batch, row = TensorBatch(), 0
    for mode, tensors in zip(modes, protos, strict=True):
        for proto in tensors:
            batch.add_proto(row, mode, proto)
            row += 1
    return Executions(
        offsets=_numbers(offsets),
        wall_times=np.array([event.wall_time for event in events], np.float64),
        event_steps=_numbers([event.step for event in events]),
        op_types=_interned(each("op_type")),
        num_outputs=_numbers(each("num_outputs")),
        graph_ids=_interned(each("graph_id")),
        input_ids=_lists(each("input_tensor_ids")),
        output_ids=_lists(each("output_tensor_ids")),
        modes=_numbers(modes),
        tensor_counts=_numbers([len(tensors) for tensors in protos]),
        tensors=batch.finish(row),
        code_locations=_interned(each("code_location")),
        device_ids=_lists(each("output_tensor_device_ids")),
    )


def _numbers(values: Sequence[int]) -> Indices:
    return np.array(values, np.int64)


def _lists(lists: list[Sequence[int]]) -> Lists:
    return Lists(_numbers(list(map(len, lists))), _numbers(list(chain.from_iterable(lists))))


def _interned(values: list[bytes]) -> Interned:
    codes: dict[bytes, int] = {}
    return Interned(
        _numbers([codes.setdefault(value, len(codes)) for value in values]), list(codes)
    )
