"""Names the tensors of a batch as the user knows them, such as x['age'] and y."""

from pathlib import PurePath
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals

Path = tuple[Any, ...]
_OF_KERAS = ("x", "y", "sample_weight")


class BatchNames:
    """For the function of a graph. None stands for one from before the recording."""

    def __init__(self, graph: Any) -> None:
        self._signature = getattr(graph, "structured_input_signature", None)
        own = graph.inputs[: len(graph.inputs) - len(graph.internal_captures)] if graph else []
        self._arguments = [each.op.name for each in own]
        file, _ = internals.python_definition(graph) or ("", 0)
        self._is_of_keras = not {"keras", "tf_keras"}.isdisjoint(PurePath(file).parts[-5:])

    def of_arguments(self) -> list[str]:
        """Without what the function captures."""
        paths = _paths(self._signature)
        if len(paths) != len(self._arguments):
            return self._arguments
        heads: dict[Path, str] = {}  # The first tensor of a parameter has its name.
        pairs = zip(paths, self._arguments, strict=True)
        return [self._name(heads.setdefault(path[:2], name), path[2:]) for path, name in pairs]

    def of_element(self, length: int) -> list[str]:
        """Of so many tensors that the function reads from an iterator."""
        specs = [s for s in tf.nest.flatten(self._signature) if isinstance(s, tf.data.IteratorSpec)]
        paths = _paths(internals.element_spec(specs[0])) if len(specs) == 1 else []
        if len(paths) != length:
            return [f"batch[{at}]" for at in range(length)]
        return [self._name("batch", path) for path in paths]

    def _name(self, head: str, path: Path) -> str:
        if self._is_of_keras:
            is_part = bool(path) and path[0] in range(len(_OF_KERAS))
            head, path = (_OF_KERAS[path[0]], path[1:]) if is_part else ("x", path)
        return head + "".join(f"[{each!r}]" for each in path)


def _paths(structure: Any) -> list[Path]:
    return [path for path, leaf in internals.leaves(structure) if isinstance(leaf, tf.TensorSpec)]
