"""What an analysis says where a person will read a sentence. `report/` has the words."""

from typing import Any

# The columns that say where and when an op ran.
PLACE = (
    *("op_type", "op_name", "step", "iteration", "device_name"),
    *("file_path", "line", "code", "tensor_id"),
)


class Fact:
    """A kind of statement, with the values that it is about."""

    def __init__(self, kind: str, /, **details: Any) -> None:
        self.kind, self.details = kind, details
