"""The derived tables of dataflow, and of where a NaN was born. None has a row for each tensor."""

from tfdbg_sql.store.tables.columns import RUN_ID, table

EDGE = (
    ("op_id", "BIGINT", "The op that takes the value."),
    ("position", "INTEGER", "Which of its inputs it is, from 0."),
    ("output_slot", "INTEGER", "The output of the op that the value bears on; NULL for all."),
    ("source_op_id", "BIGINT", "The op that gives the value."),
    ("source_slot", "INTEGER", "Which of that op's outputs it is."),
    ("kind", "VARCHAR", "input, argument, result, loop, branch, saved or element."),
    ("basis", "VARCHAR", "recorded, or inferred and by what."),
)

table("edge_links", "One hop of a value from op to op.", RUN_ID, *EDGE)

table(
    "feed_links",
    "The nearest traced tensor behind a traced op, a write in a graph, or the result of a call.",
    RUN_ID,
    *EDGE,
    ("argument", "INTEGER", "If the value comes from Python, which input of the call it is."),
    ("choice", "VARCHAR", "Which tensors: the latest of all sources, of each source, or all."),
    ("nth_call", "INTEGER", "Where a graph calls the source's function several times, which call."),
    ("call_count", "INTEGER", "How many such calls there are."),
)

table(
    "variable_links",
    "An op that makes, reads or writes a variable.",
    RUN_ID,
    ("variable_id", "BIGINT", "TensorFlow's id of its eager handle, or else minus an op's id."),
    ("op_id", "BIGINT", "The op."),
    ("access", "VARCHAR", "create, read or write."),
    ("call_op_id", "BIGINT", "For an op in a function, the call that passes the variable."),
    ("argument", "INTEGER", "Which input of that call, or of the eager op, the variable is."),
)

table(
    "verdict_links",
    "Whether a NaN or an infinity did harm in a run.",
    RUN_ID,
    ("verdict", "VARCHAR", "found, suspected, clean or unknown."),
    ("cause", "VARCHAR", "The sort of fault."),
    ("reason", "VARCHAR", "Why, in words."),
    ("harm", "VARCHAR", "What the value reached, in words."),
    ("advice", "VARCHAR", "How to record so as to be sure."),
    ("caveats", "VARCHAR[]", "What the verdict assumes."),
)

table(
    "place_links",
    "A place in the story of a run's verdict.",
    RUN_ID,
    ("role", "VARCHAR", "origin, input, path or harmless."),
    ("position", "INTEGER", "Its order within the role."),
    ("tensor_id", "BIGINT", "The tensor; NULL for an op that left none."),
    ("op_id", "BIGINT", "The op."),
    ("op_type", "VARCHAR", "The op's type."),
    ("op_name", "VARCHAR", "The op's name."),
    ("step", "BIGINT", "The step, from 0."),
    ("iteration", "BIGINT", "Earlier runs of the op within the step."),
    ("device_name", "VARCHAR", "The device that ran it."),
    ("function_name", "VARCHAR", "The outermost function around the op."),
    ("file_path", "VARCHAR", "The user's file; for a gradient, that of the forward op."),
    ("line", "INTEGER", "The line in it."),
    ("code", "VARCHAR", "Its text."),
    ("is_gradient", "BOOLEAN", "Whether automatic differentiation made the op."),
    ("health", "VARCHAR", "What the tensor held, in words."),
    ("note", "VARCHAR", "Why it was set aside, or is not known."),
)
