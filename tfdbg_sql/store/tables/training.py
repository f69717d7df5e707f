"""The derived tables of a run's training: its layers, scalars and weights."""

from tfdbg_sql.store.tables.columns import EPOCH, LAYER, table

NOTED_AT = ("wall_time", "DOUBLE", "When it was noted, which is after its step.")
STEP = ("step", "BIGINT", "The step, from 0.")

table(
    "layer_links",
    "A layer or a module that ran, once for each path to it.",
    ("position", "INTEGER", "Its order: that in which the layers first ran."),
    *LAYER,
    ("config", "VARCHAR", "The JSON of a Keras layer's `get_config`."),
    (
        "file_path",
        "VARCHAR",
        "The user's file that made it; NULL if that was before the recording.",
    ),
    ("line", "INTEGER", "The line in it."),
    ("code", "VARCHAR", "Its text."),
    ("basis", "VARCHAR", "recorded, or inferred and by what."),
    ("is_named", "BOOLEAN", "Whether its name is the user's, and not one that Keras numbered."),
)

table(
    "signal_links",
    "An op whose output goes into a model or its loss, or is what a layer returns.",
    ("kind", "VARCHAR", "input, target or output."),
    ("split", "VARCHAR", "train, evaluate, predict, build (before weights are loaded) or call."),
    *LAYER,
    ("position", "INTEGER", "Which of the layer's inputs or outputs, or of the targets, from 0."),
    ("op_id", "BIGINT", "The op."),
    ("output_slot", "INTEGER", "Which of the op's outputs it is."),
)

table(
    "scalar_links",
    "A loss, a metric, a learning rate or a logged number.",
    STEP,
    EPOCH,
    ("split", "VARCHAR", "train, or validation."),
    ("name", "VARCHAR", "Such as loss, learning_rate or accuracy."),
    ("value", "DOUBLE", "Its value."),
    NOTED_AT,
)

table(
    "name_links",
    "The name of a variable, with its layers numbered as in `layer_links`.",
    ("variable_id", "BIGINT", "TensorFlow's id of its handle."),
    ("name", "VARCHAR", "Its path, such as model/dense/kernel."),
)

table(
    "weight_links",
    "What an optimizer did to a variable in one step.",
    STEP,
    EPOCH,
    *LAYER,
    ("variable_id", "BIGINT", "The variable, as in `variables`."),
    ("variable", "VARCHAR", "Its path, such as model/dense/kernel."),
    ("weight_norm", "DOUBLE", "Its Euclidean norm before the update."),
    ("gradient_norm", "DOUBLE", "That of its gradient, before clipping and without a loss scale."),
    ("update_norm", "DOUBLE", "That of its change, with weight decay and constraints."),
    ("new_norm", "DOUBLE", "Its own after the update, which shows the direction of that."),
    NOTED_AT,
)
