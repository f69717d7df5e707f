"""Ids that say where a record stands in a dump: its file set, byte offset and file.

They do not depend on how or when the dump was read, they grow along a file, and they stay below
2^53, so that JavaScript and spreadsheets keep them exact.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.dump.file_sets import KINDS

FILE_BITS = 3
OFFSET_BITS = 40
SET_SHIFT = FILE_BITS + OFFSET_BITS
MAX_FILE_BYTES = 1 << OFFSET_BITS
MAX_FILE_SETS = 1 << (53 - SET_SHIFT)

FILE_KINDS = KINDS[::-1]
# In every table, the columns of these names hold positions.
POSITION_COLUMNS = "set_id file_id event_id op_id execution_id tensor_id site_id"

Position = TypeVar("Position", int, NDArray[np.int64])


def file_id(set_id: int, kind: str) -> int:
    return set_id + FILE_KINDS.index(kind)


def position(file: int, offset: Position) -> Position:
    return (offset << FILE_BITS) + file


def set_of(event_id: Position) -> Position:
    return event_id >> SET_SHIFT << SET_SHIFT


def file_of(event_id: int) -> int:
    return set_of(event_id) + event_id % (1 << FILE_BITS)
