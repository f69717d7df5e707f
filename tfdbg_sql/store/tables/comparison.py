"""The derived table from which the ops of two runs are matched."""

from tfdbg_sql.store.tables.columns import table

table(
    "node_links",
    "An op as two runs can share it: a graph op with its twins in retraces of its function, or "
    "the nth execution of an eager op in each step. The digests leave out names and lines.",
    ("node_id", "INTEGER", "Its number in the run."),
    ("op_ids", "BIGINT[]", "The ops that it stands for. The first gives its name and place."),
    ("iteration", "INTEGER", "Which execution of an eager op; the highest takes in all later."),
    ("call_ids", "BIGINT[]", "For a function's result, the eager ops that call the function."),
    ("result_slot", "INTEGER", "Which of their outputs it is."),
    ("function_name", "VARCHAR", "The outermost function around it."),
    ("node_type", "VARCHAR", "The op's type; `call` for a call of a function."),
    ("is_automatic", "BOOLEAN", "Whether it is a gradient op that the user did not write."),
    ("is_sink", "BOOLEAN", "Whether it only stores or passes on its inputs, and has no trace."),
    ("is_library", "BOOLEAN", "Whether it is automatic, or Keras made it."),
    ("is_result", "BOOLEAN", "Whether its value leaves the dataflow, other than as a model's."),
    ("writer_ids", "INTEGER[]", "For the read of a variable, the nodes that write that."),
    ("input_count", "INTEGER", "Its inputs, those that no node makes included."),
    ("inputs", "INTEGER[][]", "[node, slot, port] of each; port is -1 where order is immaterial."),
    ("upstream", "UINTEGER", "Digest of all that it is computed from; NULL if that is nothing."),
    ("downstream", "UINTEGER", "Digest of what is computed from it, without its gradients."),
    ("context", "UINTEGER", "Digest of both, gradients and their other inputs included."),
    ("input_types", "UINTEGER", "Digest of the types of the ops that feed it."),
    ("nearby", "UINTEGER", "Digest of the types two ops upstream and one downstream."),
)
