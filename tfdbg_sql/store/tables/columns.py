"""How a table is declared, and the columns that several tables share."""

Field = tuple[str, str, str]  # A column's name, type and meaning.

TABLES: dict[str, tuple[str, tuple[Field, ...]]] = {}


def table(name: str, comment: str, *fields: Field, of_runs: bool = True) -> None:
    """Declare a table. None has a key or an index: they would slow every insert."""
    TABLES[name] = comment, (("run_id", "INTEGER", "The run."), *fields) if of_runs else fields


EVENT_ID = ("event_id", "BIGINT", "Where the record stands in the dump.")
STAMP = (
    ("wall_time", "DOUBLE", "When the event was written, in seconds since 1970."),
    ("event_step", "BIGINT", "The event's own step field; 0 also where none was written."),
)
HEALTH = (
    ("dtype", "VARCHAR", "TensorFlow's Python name of the element type."),
    ("rank", "INTEGER", "Number of dimensions."),
    ("shape", "BIGINT[]", "The dimensions. A summary holds only the last six."),
    ("element_count", "BIGINT", "Number of elements."),
    ("has_nonfinite", "BOOLEAN", "Whether any element is NaN or infinite."),
    ("nan_count", "BIGINT", "Elements that are NaN."),
    ("pos_inf_count", "BIGINT", "Elements that are +Inf."),
    ("neg_inf_count", "BIGINT", "Elements that are -Inf."),
    ("neg_count", "BIGINT", "Finite elements below zero."),
    ("zero_count", "BIGINT", "Elements that are zero."),
    ("pos_count", "BIGINT", "Finite elements above zero."),
    ("min_value", "DOUBLE", "Smallest finite element."),
    ("max_value", "DOUBLE", "Largest finite element."),
    ("mean", "DOUBLE", "Mean of the finite elements."),
    ("variance", "DOUBLE", "Population variance of the finite elements."),
    ("value", "DOUBLE", "The element of a tensor that has only one."),
    ("blob_id", "BIGINT", "The stored value."),
)
PROJECTION = (
    "projection",
    "DOUBLE",
    "A weighted sum of the elements, which changes with their order.",
)
LAYER = (
    ("layer", "VARCHAR", "The innermost layer or tf.Module that the user's code or model made."),
    ("layer_path", "VARCHAR", "All such layers around it, outermost first, with slashes between."),
    ("layer_class", "VARCHAR", "The class of the innermost."),
)
PHASE = ("phase", "VARCHAR", "data, forward, loss, backward, update or metric.")
EPOCH = ("epoch", "BIGINT", "The epoch of a Keras `fit`, from 0.")
