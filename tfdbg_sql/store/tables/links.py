"""The derived tables, which `tfdbg_sql.model` rebuilds from the stored ones.

A table's name ends in `_links` if, and only if, relinking a run may empty it.
"""

from tfdbg_sql.store.tables.bookkeeping import PROBLEM
from tfdbg_sql.store.tables.columns import EVENT_ID, LAYER, PHASE, table

OP = (
    ("op_id", "BIGINT", "The graph op, or the first execution of the eager op."),
    ("op_type", "VARCHAR", "The op's type."),
    ("op_name", "VARCHAR", "The op's name. An eager op has none, and goes by its type."),
    ("graph_id", "VARCHAR", "The graph that holds the op."),
    ("stack_id", "BIGINT", "The Python stack that made the op."),
    ("file_path", "VARCHAR", "File of the deepest frame in the user's code."),
    ("line", "INTEGER", "Its line."),
    ("code", "VARCHAR", "Its text."),
    ("is_gradient", "BOOLEAN", "Whether automatic differentiation made the op."),
    ("forward_op_id", "BIGINT", "The op that a gradient op differentiates."),
    ("forward_file_path", "VARCHAR", "The user's file of that op."),
    ("forward_line", "INTEGER", "Its line."),
    ("forward_code", "VARCHAR", "Its text."),
)

table(
    "source_links",
    "Whose code a source file is.",
    EVENT_ID,
    ("is_user_code", "BOOLEAN", "False for libraries and generated code."),
)

table(
    "frame_links",
    "The file and text of a frame.",
    EVENT_ID,
    ("file_path", "VARCHAR", "The frame's file; NULL if its record is lost."),
    ("code", "VARCHAR", "The text of the frame's line."),
    ("is_user_code", "BOOLEAN", "False for libraries and generated code."),
)

table(
    "graph_links",
    "What a graph is for.",
    ("graph_id", "VARCHAR", "The graph."),
    ("role", "VARCHAR", "top, function, loop, branch or data."),
    ("root_graph_id", "VARCHAR", "The outermost function, or the tf.data function, around it."),
    ("function_name", "VARCHAR", "Name of that function."),
    ("depth", "INTEGER", "How many graphs lie around it."),
    ("loop_op_id", "BIGINT", "The outermost While op that runs it."),
)

table(
    "op_links",
    "A graph op, or an eager op: the executions of one type from one stack.",
    ("kind", "VARCHAR", "graph or eager."),
    *OP,
    ("function_name", "VARCHAR", "The outermost function around it, or the one that it calls."),
    *LAYER,
    PHASE,
)

table(
    "site_links",
    "A site with all that is known of its op, so that a trace needs only one join.",
    ("site_id", "BIGINT", "The site."),
    ("output_slot", "INTEGER", "Which output it is, from 0."),
    ("device_name", "VARCHAR", "The device that ran it."),
    *OP,
    *LAYER,
    PHASE,
)

table(
    "counter_links",
    "Something that counts steps for itself: a function, the eager loop or a Session.",
    ("counter_id", "INTEGER", "Digest of the other columns."),
    ("function_name", "VARCHAR", "The outermost function; NULL outside any."),
    ("step_source", "VARCHAR", "How its steps are known."),
)

table(
    "execution_links",
    "Where an execution stands in the program's progress.",
    ("execution_id", "BIGINT", "The execution."),
    ("op_id", "BIGINT", "The eager op."),
    ("counter_id", "INTEGER", "What counts its steps."),
    ("step", "BIGINT", "The step, from 0."),
    ("iteration", "BIGINT", "Earlier executions of the op within the step."),
)

table(
    "bookmark_links",
    "How far the linking of a growing run's executions has come, so that the next can go on.",
    ("task", "VARCHAR", "Which part of the work."),
    ("row", "BIGINT", "How many executions lie before the bookmark."),
    ("premises", "BLOB", "Digest of all that the work so far rests on."),
    ("state", "BLOB", "What it has come to, as MessagePack in zstd."),
)

table("problem_links", "A reference to a record that is not in the dump.", *PROBLEM)
