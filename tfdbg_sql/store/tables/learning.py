"""The derived tables of the program as a learner, which the rules for causes read."""

from tfdbg_sql.store.tables.columns import LAYER, PHASE, table

PART = ("part_id", "INTEGER", "The part.")
IN_TRAINING = ("is_in_training", "BOOLEAN", "Whether a gradient is taken of what it gives.")

table(
    "series_links",
    "An op's output over a whole run that has gradients.",
    ("op_id", "BIGINT", "The op."),
    ("output_slot", "INTEGER", "Which of its outputs it is."),
    ("lane", "BIGINT", "For an eager op that runs several times in a step, which time."),
    ("tensor_id", "BIGINT", "Its first tensor."),
    ("element_count", "BIGINT", "The most elements that it had."),
    ("is_float", "BOOLEAN", "Whether they are floats."),
    ("first_step", "BIGINT", "The first step in which it was traced."),
    ("last_step", "BIGINT", "The last."),
    ("last_nonzero_step", "BIGINT", "The last in which it was not all zeros; -1 if there is none."),
    ("peak", "DOUBLE", "Its largest root mean square."),
)

table(
    "part_links",
    "An op's output, a layer or a line that has a part in learning, at the place to edit.",
    PART,
    ("op_id", "BIGINT", "The op, if it is one's output."),
    ("output_slot", "INTEGER", "Which of its outputs it is."),
    ("lane", "BIGINT", "For an eager op that runs several times in a step, which time."),
    ("op_type", "VARCHAR", "The op's type."),
    ("op_name", "VARCHAR", "The op's name."),
    ("file_path", "VARCHAR", "The user's file; for a built-in layer, the one that made it."),
    ("line", "INTEGER", "The line in it."),
    ("code", "VARCHAR", "Its text."),
    *LAYER,
    PHASE,
)

table(
    "figure_links",
    "What a part held over the run, in the steps in which it was finite.",
    PART,
    ("tensor_id", "BIGINT", "Its first tensor."),
    ("first_step", "BIGINT", "The step of that."),
    ("step_count", "BIGINT", "In how many steps it was traced."),
    ("distinct_count", "BIGINT", "How many of those differ from each other."),
    ("shape", "BIGINT[]", "Its first shape."),
    ("element_count", "BIGINT", "The most elements that it had."),
    ("min_value", "DOUBLE", "Its smallest element."),
    ("max_value", "DOUBLE", "Its largest."),
    ("usual_min", "DOUBLE", "The mean of each step's smallest."),
    ("usual_max", "DOUBLE", "The mean of each step's largest."),
    ("mean", "DOUBLE", "The mean of all its elements."),
    ("variance", "DOUBLE", "Their variance."),
    ("nonzero_share", "DOUBLE", "The share of them that is not zero."),
    ("is_whole", "BOOLEAN", "Whether each step's smallest and largest are whole numbers."),
    ("first_mean", "DOUBLE", "Its mean in the first step."),
    ("first_variance", "DOUBLE", "Its variance then."),
    ("first_rms", "DOUBLE", "Its root mean square then."),
    ("last_mean", "DOUBLE", "Its mean in the last step."),
    ("last_variance", "DOUBLE", "Its variance then."),
    ("last_rms", "DOUBLE", "Its root mean square then."),
)

table(
    "column_links",
    "The columns of an input or a target in one training step.",
    PART,
    ("step", "BIGINT", "The step, from 0."),
    ("means", "DOUBLE[]", "The mean of each column."),
    ("mean_squares", "DOUBLE[]", "The mean of its squares."),
)

table(
    "product_links",
    "An op that multiplies by a weight, as a dense or a convolutional layer does.",
    PART,
    ("input_part_id", "INTEGER", "What it multiplies."),
    ("weight_part_id", "INTEGER", "The weight."),
    ("bias_part_id", "INTEGER", "The variable that is added to its result."),
    ("entry_part_id", "INTEGER", "If it is first, its data before any normalisation."),
    ("stacked_on_part_id", "INTEGER", "The product of which its input is a linear function."),
    ("variable_id", "BIGINT", "The weight's variable."),
    ("is_trained", "BOOLEAN", "Whether that is updated from a gradient."),
    IN_TRAINING,
    ("is_first", "BOOLEAN", "Whether its input has met no weights yet."),
    ("is_hidden", "BOOLEAN", "Whether its result goes on to further weights."),
    ("is_normalised", "BOOLEAN", "Whether that is normalised before it does."),
    ("is_squashed", "BOOLEAN", "Whether that goes into a sigmoid or a tanh."),
)

table(
    "criterion_links",
    "An op in which a loss or a metric compares a prediction with its target.",
    PART,
    ("task", "VARCHAR", "sparse, categorical, binary, margin or values."),
    ("takes", "VARCHAR", "What it takes the prediction for: logits, probabilities or values."),
    ("scores_part_id", "INTEGER", "The prediction as it takes it."),
    ("target_part_id", "INTEGER", "The target."),
    ("error_part_id", "INTEGER", "The error of each element or row."),
    ("prediction_part_id", "INTEGER", "The prediction before any clip or reshape."),
    ("activation_part_id", "INTEGER", "The model's last op."),
    ("activation", "VARCHAR", "That op's type; linear for a bare layer; NULL for anything else."),
    ("lowest", "DOUBLE", "The least that it can give."),
    ("highest", "DOUBLE", "The most."),
    ("is_bypassed", "BOOLEAN", "Whether the loss takes its input in its place, as Keras's do."),
    ("is_transposed", "BOOLEAN", "Whether it is a softmax over another axis than the last."),
    ("has_labels", "BOOLEAN", "Whether the target is data, and neither weighted nor predicted."),
    ("is_weighted", "BOOLEAN", "Whether its errors count unequally, as with class weights."),
    IN_TRAINING,
)

table(
    "role_links",
    "A further part in its role. tfdbg_sql.model.learning lists the roles.",
    ("role", "VARCHAR", "Such as penalty, dropout, cut or frozen."),
    PART,
    ("other_part_id", "INTEGER", "The part that it bears on, such as its input."),
    ("variable_id", "BIGINT", "The variable that it bears on."),
    ("name", "VARCHAR", "The name of a Python value."),
    ("details", "VARCHAR", "The JSON of what the recorder noted of that."),
)

table(
    "progress_links",
    "How far a run's training came.",
    ("step_count", "BIGINT", "Its steps, traced or not."),
    ("first_loss", "DOUBLE", "The loss of the first."),
    ("peak_loss", "DOUBLE", "The largest finite loss."),
    ("late_loss", "DOUBLE", "The mean loss of the last fifth."),
    ("error", "DOUBLE", "The error of that fifth, without penalties; of several, the best."),
    ("chance", "DOUBLE", "That of the best constant guess, where the kind of loss is known."),
    ("share", "DOUBLE", "The one over the other, or else the late loss over the first."),
    ("is_adversarial", "BOOLEAN", "Whether two losses work against each other, as in a GAN."),
)
