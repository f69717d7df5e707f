"""The derived tables of a run's training: its layers, scalars and weights."""

from tfdbg_sql.store.tables.columns import EPOCH, LAYER, table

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
    ("basis", "VARCHAR", "recorded, or inferred and by what."),
)

table(
    "layer_output_links",
    "An op whose output a layer returns while it trains.",
    *LAYER,
    ("position", "INTEGER", "Which of the layer's outputs it is, from 0."),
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
)
