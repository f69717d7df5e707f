"""Finds layers in a dump of TensorFlow's recorder. Each running layer adds a name scope."""

from functools import cache

from tfdbg_sql.model.code import Stack
from tfdbg_sql.model.graphs import Op
from tfdbg_sql.model.layers import Chain, Layer


def infer_layers(ops: list[Op]) -> None:
    """Sets `layers`. Within a loop or a nested function the scopes begin anew, and tell nothing."""

    @cache
    def chain_of(names: tuple[str, ...]) -> Chain:
        return (*chain_of(names[:-1]), Layer(names[-1], is_inferred=True)) if names else ()

    depth_of = cache(_depth)
    for op in ops:
        scopes, depth = op.name.split("/")[:-1], depth_of(op.stack)
        if 0 < depth <= len(scopes):
            op.layers = chain_of(tuple(scopes[:depth]))


def _depth(stack: Stack) -> int:
    """How many Keras layers are running; 0 unless all began in the function being traced."""
    depth = 0
    for frame in stack.frames:
        if frame.func == "func_graph_from_py_func" and depth:
            return 0
        is_layers = (frame.file_path or "").endswith(("/layer.py", "\\layer.py", "base_layer.py"))
        depth += frame.func == "__call__" and is_layers and frame.is_keras
    return depth
