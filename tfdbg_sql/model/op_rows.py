"""The link rows of graphs and ops."""

from typing import Any

from tfdbg_sql.model.code import LOST_FRAME
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Graph, Op

Row = dict[str, Any]


def graph_row(graph: Graph) -> Row:
    return {
        "graph_id": graph.graph_id,
        "role": graph.role,
        "root_graph_id": graph.root.graph_id,
        "function_name": graph.root.name,
        "depth": graph.depth,
    }


def op_row(op: Op | EagerOp) -> Row:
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
    }
