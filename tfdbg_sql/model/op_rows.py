"""The link rows of graphs and ops."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from tfdbg_sql.model.code import LOST_FRAME
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.edges import Call
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.layers import layer_columns
from tfdbg_sql.store.rows import Row


def as_table(records: Sequence[NamedTuple]) -> pa.Table:
    """A column for each field. A field that ends in `op` or `graph` is stored as that one's id."""
    columns = {}
    for at, name in enumerate(records[0]._fields if records else ()):
        values, kind = [record[at] for record in records], name.rpartition("_")[2]
        if kind in ("op", "graph"):
            name, values = f"{name}_id", [one and getattr(one, f"{kind}_id") for one in values]
        columns[name] = values
    return pa.table(columns)


def graph_rows(graphs: Iterable[Graph], calls: list[Call]) -> Iterator[Row]:
    runners = {call.callee_graph: call.op.op_id for call in calls if call.part and call.op}
    for graph in graphs:
        loops = [around for around in graph.with_outer_graphs() if around.role == "loop"]
        yield {
            "graph_id": graph.graph_id,
            "role": graph.role,
            "root_graph_id": graph.root.graph_id,
            "function_name": graph.root.name,
            "depth": graph.depth,
            "loop_op_id": runners.get(loops[-1]) if loops else None,
        }


def op_link(op: Op | EagerOp) -> Row:
    kind, function = ("graph", op.graph.root.name) if isinstance(op, Op) else ("eager", op.called)
    return {"kind": kind, "function_name": function, **op_row(op)}


def op_row(op: Op | EagerOp) -> Row:
    """What `op_links` and `site_links` both say of an op."""
    frame = op.stack.user_frame
    forward = op.forward.stack.user_frame if op.forward else LOST_FRAME
    return {
        "op_id": op.op_id,
        "op_type": op.type,
        "op_name": op.name,
        "graph_id": op.graph.graph_id if op.graph else None,
        "stack_id": op.stack_id,
        "file_path": frame.file_path,
        "line": frame.line,
        "code": frame.code,
        "is_gradient": op.is_gradient,
        "forward_op_id": op.forward.op_id if op.forward else None,
        "forward_file_path": forward.file_path,
        "forward_line": forward.line,
        "forward_code": forward.code,
        **layer_columns(op.layers),
        "phase": op.phase,
    }
