"""What the recorder knows of a variable, without keeping it alive."""

import weakref
from typing import Any

from tfdbg_sql.record import internals


class Handle:
    """Stands in the records for a resource or a variant. To hold that would keep it open."""

    def __init__(self, tensor: Any) -> None:
        self._id = internals.tensor_id(tensor)  # As a tensor has it.
        self.dtype = tensor.dtype
        self.device = tensor.device
        self.tensor = weakref.ref(tensor)


class Variable(Handle):
    def __init__(self, variable: Any, handle: Any, path: str | None) -> None:
        super().__init__(handle)
        self.name: str = path or variable.name.removesuffix(":0")
        self.value_dtype = variable.dtype
        self.value_shape = variable.shape
        self.size: int = variable.shape.num_elements() or 0
        self.is_trainable: bool = variable.trainable


def held(tensors: Any, variables: dict[int, Variable], unheld: tuple[Any, ...]) -> list[Any]:
    """With each variable in place of its handle, and a `Handle` for each tensor of those dtypes."""
    known, id_of = variables.get, internals.tensor_id
    return [known(id_of(t)) or (Handle(t) if t.dtype in unheld else t) for t in tensors]
