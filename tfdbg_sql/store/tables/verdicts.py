"""The derived tables of where a NaN was born: the facts, and the same in words."""

from tfdbg_sql.store.tables.columns import EPOCH, LAYER, PHASE, table

table(
    "origin_links",
    "What the search for a run's harmful NaN or infinity found, without any words.",
    ("facts", "VARCHAR", "The JSON of tfdbg_sql.analysis.explain.facts.Facts."),
)

table(
    "verdict_links",
    "Whether a NaN or an infinity did harm in a run.",
    ("verdict", "VARCHAR", "found, suspected, raised, clean or unknown."),
    ("cause", "VARCHAR", "The sort of fault."),
    ("reason", "VARCHAR", "Why, in words."),
    ("harm", "VARCHAR", "What the value reached, in words."),
    ("advice", "VARCHAR", "How to record so as to be sure."),
    ("caveats", "VARCHAR[]", "What the verdict assumes."),
    ("error_type", "VARCHAR", "The type of the exception that ended the program."),
    ("error_message", "VARCHAR", "Its message, without the stack."),
    ("examples", "VARCHAR[]", "What the batch holds in each row that is to blame, in words."),
)

table(
    "place_links",
    "A place in the story of a run's verdict.",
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
    *LAYER,
    PHASE,
    EPOCH,
    ("rows", "BIGINT[]", "The rows of the batch that are to blame, from 0, where that is known."),
    ("data_rows", "BIGINT[]", "The same rows in the arrays that `fit` was given, from 0."),
)

table(
    "death_links",
    "The exception with which a program ended.",
    ("error_type", "VARCHAR", "Its type."),
    ("message", "VARCHAR", "Its whole message."),
    ("first_message", "VARCHAR", "That of an earlier op, if one fails too when they run in order."),
    ("step", "BIGINT", "The step; of a call that runs several batches, the first."),
    ("execution_id", "BIGINT", "The call that failed, or else the last execution of training."),
    ("op_id", "BIGINT", "The first op in a graph that fails."),
    ("op_type", "VARCHAR", "The type of the eager op that did."),
    ("file_path", "VARCHAR", "The user's file in its traceback."),
    ("line", "INTEGER", "The line in it."),
    ("code", "VARCHAR", "The text of that line."),
    *LAYER,
)

table(
    "finding_links",
    "What the built-in rules of `check` found when a finished training run was ingested.",
    ("rule", "VARCHAR", "That of the first warning or error; NULL if the run passed."),
    ("findings", "VARCHAR", "The JSON of them all."),
)

table(
    "answer_links",
    "What a built-in rule answered then, with its defaults, so that `check` need not ask again.",
    ("rule", "VARCHAR", "The rule."),
    ("library", "VARCHAR", "The fingerprint of the saved queries that it was one of."),
    ("answer", "VARCHAR", "The JSON of its rows."),
)
