"""Tells apart the batches that one call of `fit` runs under `steps_per_execution`."""

import itertools
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.counting import NONE, Numbers
from tfdbg_sql.model.graphs import Graph, Op

# The functions of Keras 3, its first releases and Keras 2 that take one batch and train on it.
_ONE_BATCH = ("has_next", "one_step_on_iterator", "step_function")
_GIVEN = traits.PLACEHOLDER | traits.CONSTANT  # An inner graph may have had them made.


class Batches:
    """A batch begins with the first trace of the graph that takes it from the data."""

    def __init__(self, applies: Callable[[], bool]) -> None:
        self._applies = cache(applies)
        self._graphs: set[Graph] = set()  # That have a site.
        self.roots: set[Graph | None] = set()  # Whose calls run several batches.
        self._call, self._count = NONE, 0

    def begins_at(self, graph: Graph) -> bool:
        """Whether a new site of this graph begins a batch."""
        if graph in self._graphs or graph.root is graph:
            return False
        self._graphs.add(graph)
        around = list(graph.with_outer_graphs())[1:]
        if not _takes_batch(graph) or any(map(_takes_batch, around)) or not self._applies():
            return False
        self.roots.add(graph.root)
        return True

    def count(self, calls: Numbers, begins: NDArray[np.bool_]) -> Numbers:
        """For the next traces of such calls, how many batches of their call came before."""
        begun = np.cumsum(begins) + self._count
        is_new = calls != np.append(self._call, calls[:-1])
        begun -= np.maximum.accumulate((begun - begins) * is_new)
        self._call, self._count = int(calls[-1]), int(begun[-1])
        return np.asarray(np.maximum(begun - 1, 0), np.int64)


def _takes_batch(graph: Graph) -> bool:
    own = (op for op in graph.ops if op.type not in _GIVEN)
    return any(map(_is_of_training, itertools.islice(own, 1)))


def _is_of_training(op: Op) -> bool:
    if op.stack.keras_loop != "fit":
        return False
    keras = [frame.func for frame in op.stack.frames if frame.is_keras]
    return "evaluate" not in keras and any(name in keras for name in _ONE_BATCH)
