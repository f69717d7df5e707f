"""The rows of executions and of their outputs."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tfdbg_sql.arrow import column
from tfdbg_sql.dump.arrays import Indices
from tfdbg_sql.dump.executions import Executions, Interned, Lists
from tfdbg_sql.dump.messages import text
from tfdbg_sql.ingest.event_rows import optional_text
from tfdbg_sql.store.positions import position


def execution_rows(file_id: int, events: Executions, stack_ids: Sequence[int | None]) -> pa.Table:
    """The rows of `executions`. `stack_ids` has the id of each distinct code location."""
    inputs = events.input_ids
    bounds = column(np.append(0, np.cumsum(inputs.counts)))
    return pa.table(
        {
            "execution_id": column(position(file_id, events.offsets)),
            "wall_time": column(events.wall_times),
            "event_step": column(events.event_steps),
            "op_type": _spread(events.op_types, list(map(text, events.op_types.distinct))),
            "graph_id": _spread(
                events.graph_ids, list(map(optional_text, events.graph_ids.distinct))
            ),
            "input_tensor_ids": pa.LargeListArray.from_arrays(bounds, column(inputs.values)),
            "num_outputs": column(events.num_outputs),
            "mode": column(events.modes),
            "stack_id": _spread(events.code_locations, stack_ids),
        }
    )


def output_rows(file_id: int, events: Executions) -> tuple[pa.Table, Indices]:
    """The rows, and the tensor id of each of the events' tensors.

    Where some outputs left no tensor, the record does not say which. Its tensors then get rows of
    their own, after those of the outputs.
    """
    outputs = np.maximum(events.output_ids.counts, events.device_ids.counts)
    first_tensor_row = np.where(events.tensor_counts == outputs, 0, outputs)
    row_counts = np.maximum(outputs, first_tensor_row + events.tensor_counts)
    owners = np.repeat(np.arange(len(outputs)), row_counts)
    numbers = np.arange(len(owners)) - _firsts(row_counts)[owners]

    def nth(counts: Indices, places: Indices) -> pa.Array:
        """For each row, the index of that element of its event's list; NULL if there is none."""
        return column(_firsts(counts)[owners] + places, (places >= 0) & (places < counts[owners]))

    def of_output(lists: Lists) -> pa.Array:
        return column(lists.values).take(nth(lists.counts, numbers))

    # Each output takes at least a byte of its record, so these never reach the next record's id.
    tensor_ids = position(file_id, events.offsets[owners] + numbers)
    tensors = nth(events.tensor_counts, numbers - first_tensor_row[owners])
    health = dict(events.tensors.health)
    health.pop("tf_tensor_id", None)  # An eager summary's id is always -1.
    rows = {
        "tensor_id": column(tensor_ids),
        "execution_id": column(position(file_id, events.offsets[owners])),
        "position": column(numbers, numbers < outputs[owners]),
        "tf_tensor_id": of_output(events.output_ids),
        "device_id": of_output(events.device_ids),
        **{name: values.take(tensors) for name, values in health.items()},
    }
    return pa.table(rows), tensor_ids[numbers >= first_tensor_row[owners]]


def _firsts(counts: Indices) -> Indices:
    return np.cumsum(counts) - counts


def _spread(interned: Interned, values: Sequence[object]) -> pa.Array:
    return pa.array(values).take(column(interned.codes))
