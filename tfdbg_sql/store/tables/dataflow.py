"""The derived tables of how values flow through a program."""

from tfdbg_sql.store.tables.columns import table

BASIS = ("basis", "VARCHAR", "recorded, or inferred and by what.")
EDGE = (
    ("op_id", "BIGINT", "The op that takes the value."),
    ("position", "INTEGER", "Which of its inputs it is, from 0."),
    ("output_slot", "INTEGER", "The output of the op that the value bears on; NULL for all."),
    ("source_op_id", "BIGINT", "The op that gives the value."),
    ("source_slot", "INTEGER", "Which of that op's outputs it is."),
    ("kind", "VARCHAR", "input, argument, result, loop, branch, saved or element."),
    BASIS,
)

table("edge_links", "One hop of a value from op to op.", *EDGE)

table(
    "feed_links",
    "A path of edges from an op back to the nearest traced op, or to where the records end.",
    *EDGE,
    ("purpose", "VARCHAR", "tensor, untraced call, write, check, result, fetch or element."),
    ("anchor_op_id", "BIGINT", "The op whose `output_slot` shows when it ran; -1 is no output."),
    ("side", "INTEGER", "1 if it runs just after its anchor, -1 if just before, or else 0."),
    ("operand", "INTEGER", "Equal for paths that are alternatives, as the branches of an If are."),
    ("carries_values", "BOOLEAN", "False if only a condition, an index or a shape depends on it."),
    ("via_op_ids", "BIGINT[]", "The untraced ops that compute on the way."),
    ("choice", "VARCHAR", "Which of the source's traces it takes; NULL if there are none."),
    ("lag", "INTEGER", "How many back edges of a loop the path takes."),
    ("turn_op_id", "BIGINT", "An op whose trace begins each turn of the loop."),
    ("nth_call", "INTEGER", "Where a graph calls the source's function several times, which call."),
    ("call_count", "INTEGER", "How many such calls there are."),
    ("nth_turn", "INTEGER", "Where a graph calls the op's own function several times, which call."),
    ("turn_count", "INTEGER", "How many such calls there are."),
    ("is_unordered", "BOOLEAN", "Whether the op's traces may be written in any order."),
    (
        "is_copy",
        "BOOLEAN",
        "Whether the op's tensor is its source's, so that their summaries agree.",
    ),
    ("argument", "INTEGER", "If the value comes from Python, which input of the execution it is."),
    ("argument_graph_id", "VARCHAR", "The graph that the execution must call for that to hold."),
)

table(
    "bridge_links",
    "An edge between two tensors that no record shows, but the spread of a non-finite value does.",
    ("tensor_id", "BIGINT", "The tensor that was computed."),
    ("source_tensor_id", "BIGINT", "The tensor that it most likely took."),
    ("kind", "VARCHAR", "input, element or variable."),
    BASIS,
)

table(
    "call_links",
    "A place from which a graph is run.",
    ("kind", "VARCHAR", "python, nested or control flow."),
    ("op_id", "BIGINT", "The op that runs it; NULL for a nested call, which has no record."),
    ("graph_id", "VARCHAR", "The graph that calls; NULL for Python."),
    ("callee_graph_id", "VARCHAR", "The graph that is run; NULL if it is not known."),
    BASIS,
    ("last_op_id", "BIGINT", "Only ops made before this one can be a nested call's arguments."),
    ("part", "VARCHAR", "Under control flow: cond, body, true, false, or branch and a number."),
)

table(
    "variable_links",
    "An op that makes, reads or writes a variable.",
    ("variable_id", "BIGINT", "TensorFlow's id of its eager handle, or else minus an op's id."),
    ("op_id", "BIGINT", "The op."),
    ("access", "VARCHAR", "create, read or write."),
    ("call_op_id", "BIGINT", "For an op in a function, the call that passes the variable."),
    ("argument", "INTEGER", "Which input of that call, or of the eager op, the variable is."),
    ("is_initial", "BOOLEAN", "Whether it writes the variable's first value."),
)
