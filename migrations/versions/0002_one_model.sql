-- Stored rows only gain a column. Every run is linked anew once this has run.
ALTER TABLE internal.traces ADD COLUMN projection DOUBLE;
COMMENT ON COLUMN internal.traces.projection IS 'A weighted sum of the elements, which changes with their order.';
ALTER TABLE internal.outputs ADD COLUMN projection DOUBLE;
COMMENT ON COLUMN internal.outputs.projection IS 'A weighted sum of the elements, which changes with their order.';

ALTER TABLE internal.runs ADD COLUMN wording VARCHAR;
COMMENT ON COLUMN internal.runs.wording IS 'Digest of the sentences in which its verdict is stored.';

ALTER TABLE internal.op_links ADD COLUMN function_name VARCHAR;
COMMENT ON COLUMN internal.op_links.function_name IS 'The outermost function around it, or the one that it calls.';

ALTER TABLE internal.graph_links ADD COLUMN loop_op_id BIGINT;
COMMENT ON COLUMN internal.graph_links.loop_op_id IS 'The outermost While op that runs it.';

DROP TABLE internal.feed_links;
DROP TABLE internal.variable_links;

CREATE TABLE internal.feed_links (
    "run_id" INTEGER,
    "op_id" BIGINT,
    "position" INTEGER,
    "output_slot" INTEGER,
    "source_op_id" BIGINT,
    "source_slot" INTEGER,
    "kind" VARCHAR,
    "basis" VARCHAR,
    "purpose" VARCHAR,
    "anchor_op_id" BIGINT,
    "side" INTEGER,
    "operand" INTEGER,
    "carries_values" BOOLEAN,
    "via_op_ids" BIGINT[],
    "choice" VARCHAR,
    "lag" INTEGER,
    "turn_op_id" BIGINT,
    "nth_call" INTEGER,
    "call_count" INTEGER,
    "nth_turn" INTEGER,
    "turn_count" INTEGER,
    "is_unordered" BOOLEAN,
    "is_copy" BOOLEAN,
    "argument" INTEGER,
    "argument_graph_id" VARCHAR
);
COMMENT ON TABLE internal.feed_links IS 'A path of edges from an op back to the nearest traced op, or to where the records end.';
COMMENT ON COLUMN internal.feed_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.feed_links.op_id IS 'The op that takes the value.';
COMMENT ON COLUMN internal.feed_links.position IS 'Which of its inputs it is, from 0.';
COMMENT ON COLUMN internal.feed_links.output_slot IS 'The output of the op that the value bears on; NULL for all.';
COMMENT ON COLUMN internal.feed_links.source_op_id IS 'The op that gives the value.';
COMMENT ON COLUMN internal.feed_links.source_slot IS 'Which of that op''s outputs it is.';
COMMENT ON COLUMN internal.feed_links.kind IS 'input, argument, result, loop, branch, saved or element.';
COMMENT ON COLUMN internal.feed_links.basis IS 'recorded, or inferred and by what.';
COMMENT ON COLUMN internal.feed_links.purpose IS 'tensor, untraced call, write, check, result, fetch or element.';
COMMENT ON COLUMN internal.feed_links.anchor_op_id IS 'The op whose `output_slot` shows when it ran; -1 is no output.';
COMMENT ON COLUMN internal.feed_links.side IS '1 if it runs just after its anchor, -1 if just before, or else 0.';
COMMENT ON COLUMN internal.feed_links.operand IS 'Equal for paths that are alternatives, as the branches of an If are.';
COMMENT ON COLUMN internal.feed_links.carries_values IS 'False if only a condition, an index or a shape depends on it.';
COMMENT ON COLUMN internal.feed_links.via_op_ids IS 'The untraced ops that compute on the way.';
COMMENT ON COLUMN internal.feed_links.choice IS 'Which of the source''s traces it takes; NULL if there are none.';
COMMENT ON COLUMN internal.feed_links.lag IS 'How many back edges of a loop the path takes.';
COMMENT ON COLUMN internal.feed_links.turn_op_id IS 'An op whose trace begins each turn of the loop.';
COMMENT ON COLUMN internal.feed_links.nth_call IS 'Where a graph calls the source''s function several times, which call.';
COMMENT ON COLUMN internal.feed_links.call_count IS 'How many such calls there are.';
COMMENT ON COLUMN internal.feed_links.nth_turn IS 'Where a graph calls the op''s own function several times, which call.';
COMMENT ON COLUMN internal.feed_links.turn_count IS 'How many such calls there are.';
COMMENT ON COLUMN internal.feed_links.is_unordered IS 'Whether the op''s traces may be written in any order.';
COMMENT ON COLUMN internal.feed_links.is_copy IS 'Whether the op''s tensor is its source''s, so that their summaries agree.';
COMMENT ON COLUMN internal.feed_links.argument IS 'If the value comes from Python, which input of the execution it is.';
COMMENT ON COLUMN internal.feed_links.argument_graph_id IS 'The graph that the execution must call for that to hold.';

CREATE TABLE internal.bridge_links (
    "run_id" INTEGER,
    "tensor_id" BIGINT,
    "source_tensor_id" BIGINT,
    "kind" VARCHAR,
    "basis" VARCHAR
);
COMMENT ON TABLE internal.bridge_links IS 'An edge between two tensors that no record shows, but the spread of a non-finite value does.';
COMMENT ON COLUMN internal.bridge_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.bridge_links.tensor_id IS 'The tensor that was computed.';
COMMENT ON COLUMN internal.bridge_links.source_tensor_id IS 'The tensor that it most likely took.';
COMMENT ON COLUMN internal.bridge_links.kind IS 'input, element or variable.';
COMMENT ON COLUMN internal.bridge_links.basis IS 'recorded, or inferred and by what.';

CREATE TABLE internal.call_links (
    "run_id" INTEGER,
    "kind" VARCHAR,
    "op_id" BIGINT,
    "graph_id" VARCHAR,
    "callee_graph_id" VARCHAR,
    "basis" VARCHAR,
    "last_op_id" BIGINT,
    "part" VARCHAR
);
COMMENT ON TABLE internal.call_links IS 'A place from which a graph is run.';
COMMENT ON COLUMN internal.call_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.call_links.kind IS 'python, nested or control flow.';
COMMENT ON COLUMN internal.call_links.op_id IS 'The op that runs it; NULL for a nested call, which has no record.';
COMMENT ON COLUMN internal.call_links.graph_id IS 'The graph that calls; NULL for Python.';
COMMENT ON COLUMN internal.call_links.callee_graph_id IS 'The graph that is run; NULL if it is not known.';
COMMENT ON COLUMN internal.call_links.basis IS 'recorded, or inferred and by what.';
COMMENT ON COLUMN internal.call_links.last_op_id IS 'Only ops made before this one can be a nested call''s arguments.';
COMMENT ON COLUMN internal.call_links.part IS 'Under control flow: cond, body, true, false, or branch and a number.';

CREATE TABLE internal.variable_links (
    "run_id" INTEGER,
    "variable_id" BIGINT,
    "op_id" BIGINT,
    "access" VARCHAR,
    "call_op_id" BIGINT,
    "argument" INTEGER,
    "is_initial" BOOLEAN
);
COMMENT ON TABLE internal.variable_links IS 'An op that makes, reads or writes a variable.';
COMMENT ON COLUMN internal.variable_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.variable_links.variable_id IS 'TensorFlow''s id of its eager handle, or else minus an op''s id.';
COMMENT ON COLUMN internal.variable_links.op_id IS 'The op.';
COMMENT ON COLUMN internal.variable_links.access IS 'create, read or write.';
COMMENT ON COLUMN internal.variable_links.call_op_id IS 'For an op in a function, the call that passes the variable.';
COMMENT ON COLUMN internal.variable_links.argument IS 'Which input of that call, or of the eager op, the variable is.';
COMMENT ON COLUMN internal.variable_links.is_initial IS 'Whether it writes the variable''s first value.';

CREATE TABLE internal.origin_links (
    "run_id" INTEGER,
    "facts" VARCHAR
);
COMMENT ON TABLE internal.origin_links IS 'What the search for a run''s harmful NaN or infinity found, without any words.';
COMMENT ON COLUMN internal.origin_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.origin_links.facts IS 'The JSON of tfdbg_sql.analysis.explain.facts.Facts.';

ALTER TABLE internal.annotations ADD COLUMN "data" BLOB;
COMMENT ON COLUMN internal.annotations.data IS 'Arrays that go with it, as numpy''s .npz.';

ALTER TABLE internal.runs ADD COLUMN "seen" VARCHAR;
COMMENT ON COLUMN internal.runs.seen IS 'Derived: how far the program was seen; NULL if whole, and to its end.';
ALTER TABLE internal.runs ADD COLUMN "epochs" BIGINT[][];
COMMENT ON COLUMN internal.runs.epochs IS 'Derived: the first step, the last step and the number of each epoch.';

ALTER TABLE internal.op_links ADD COLUMN "layer" VARCHAR;
COMMENT ON COLUMN internal.op_links.layer IS 'The innermost layer or tf.Module that the user''s code or model made.';
ALTER TABLE internal.op_links ADD COLUMN "layer_path" VARCHAR;
COMMENT ON COLUMN internal.op_links.layer_path IS 'All such layers around it, outermost first, with slashes between.';
ALTER TABLE internal.op_links ADD COLUMN "layer_class" VARCHAR;
COMMENT ON COLUMN internal.op_links.layer_class IS 'The class of the innermost.';
ALTER TABLE internal.op_links ADD COLUMN "phase" VARCHAR;
COMMENT ON COLUMN internal.op_links.phase IS 'data, forward, loss, backward, update or metric.';

ALTER TABLE internal.site_links ADD COLUMN "layer" VARCHAR;
COMMENT ON COLUMN internal.site_links.layer IS 'The innermost layer or tf.Module that the user''s code or model made.';
ALTER TABLE internal.site_links ADD COLUMN "layer_path" VARCHAR;
COMMENT ON COLUMN internal.site_links.layer_path IS 'All such layers around it, outermost first, with slashes between.';
ALTER TABLE internal.site_links ADD COLUMN "layer_class" VARCHAR;
COMMENT ON COLUMN internal.site_links.layer_class IS 'The class of the innermost.';
ALTER TABLE internal.site_links ADD COLUMN "phase" VARCHAR;
COMMENT ON COLUMN internal.site_links.phase IS 'data, forward, loss, backward, update or metric.';

COMMENT ON COLUMN internal.verdict_links.verdict IS 'found, suspected, raised, clean or unknown.';
ALTER TABLE internal.verdict_links ADD COLUMN "error_type" VARCHAR;
COMMENT ON COLUMN internal.verdict_links.error_type IS 'The type of the exception that ended the program.';
ALTER TABLE internal.verdict_links ADD COLUMN "error_message" VARCHAR;
COMMENT ON COLUMN internal.verdict_links.error_message IS 'Its message, without the stack.';
ALTER TABLE internal.verdict_links ADD COLUMN "examples" VARCHAR[];
COMMENT ON COLUMN internal.verdict_links.examples IS 'What the batch holds in each row that is to blame, in words.';

ALTER TABLE internal.place_links ADD COLUMN "layer" VARCHAR;
COMMENT ON COLUMN internal.place_links.layer IS 'The innermost layer or tf.Module that the user''s code or model made.';
ALTER TABLE internal.place_links ADD COLUMN "layer_path" VARCHAR;
COMMENT ON COLUMN internal.place_links.layer_path IS 'All such layers around it, outermost first, with slashes between.';
ALTER TABLE internal.place_links ADD COLUMN "layer_class" VARCHAR;
COMMENT ON COLUMN internal.place_links.layer_class IS 'The class of the innermost.';
ALTER TABLE internal.place_links ADD COLUMN "phase" VARCHAR;
COMMENT ON COLUMN internal.place_links.phase IS 'data, forward, loss, backward, update or metric.';
ALTER TABLE internal.place_links ADD COLUMN "epoch" BIGINT;
COMMENT ON COLUMN internal.place_links.epoch IS 'The epoch of a Keras `fit`, from 0.';
ALTER TABLE internal.place_links ADD COLUMN "rows" BIGINT[];
COMMENT ON COLUMN internal.place_links.rows IS 'The rows of the batch that are to blame, from 0, where that is known.';
ALTER TABLE internal.place_links ADD COLUMN "data_rows" BIGINT[];
COMMENT ON COLUMN internal.place_links.data_rows IS 'The same rows in the arrays that `fit` was given, from 0.';

CREATE TABLE internal.layer_links (
    "run_id" INTEGER,
    "position" INTEGER,
    "layer" VARCHAR,
    "layer_path" VARCHAR,
    "layer_class" VARCHAR,
    "config" VARCHAR,
    "file_path" VARCHAR,
    "line" INTEGER,
    "code" VARCHAR,
    "basis" VARCHAR,
    "is_named" BOOLEAN
);
COMMENT ON TABLE internal.layer_links IS 'A layer or a module that ran, once for each path to it.';
COMMENT ON COLUMN internal.layer_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.layer_links.position IS 'Its order: that in which the layers first ran.';
COMMENT ON COLUMN internal.layer_links.layer IS 'The innermost layer or tf.Module that the user''s code or model made.';
COMMENT ON COLUMN internal.layer_links.layer_path IS 'All such layers around it, outermost first, with slashes between.';
COMMENT ON COLUMN internal.layer_links.layer_class IS 'The class of the innermost.';
COMMENT ON COLUMN internal.layer_links.config IS 'The JSON of a Keras layer''s `get_config`.';
COMMENT ON COLUMN internal.layer_links.file_path IS 'The user''s file that made it; NULL if that was before the recording.';
COMMENT ON COLUMN internal.layer_links.line IS 'The line in it.';
COMMENT ON COLUMN internal.layer_links.code IS 'Its text.';
COMMENT ON COLUMN internal.layer_links.basis IS 'recorded, or inferred and by what.';
COMMENT ON COLUMN internal.layer_links.is_named IS 'Whether its name is the user''s, and not one that Keras numbered.';

CREATE TABLE internal.signal_links (
    "run_id" INTEGER,
    "kind" VARCHAR,
    "split" VARCHAR,
    "layer" VARCHAR,
    "layer_path" VARCHAR,
    "layer_class" VARCHAR,
    "position" INTEGER,
    "op_id" BIGINT,
    "output_slot" INTEGER
);
COMMENT ON TABLE internal.signal_links IS 'An op whose output goes into a model or its loss, or is what a layer returns.';
COMMENT ON COLUMN internal.signal_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.signal_links.kind IS 'input, target or output.';
COMMENT ON COLUMN internal.signal_links.split IS 'train, evaluate, predict, build (before weights are loaded) or call.';
COMMENT ON COLUMN internal.signal_links.layer IS 'The innermost layer or tf.Module that the user''s code or model made.';
COMMENT ON COLUMN internal.signal_links.layer_path IS 'All such layers around it, outermost first, with slashes between.';
COMMENT ON COLUMN internal.signal_links.layer_class IS 'The class of the innermost.';
COMMENT ON COLUMN internal.signal_links.position IS 'Which of the layer''s inputs or outputs, or of the targets, from 0.';
COMMENT ON COLUMN internal.signal_links.op_id IS 'The op.';
COMMENT ON COLUMN internal.signal_links.output_slot IS 'Which of the op''s outputs it is.';

CREATE TABLE internal.scalar_links (
    "run_id" INTEGER,
    "step" BIGINT,
    "epoch" BIGINT,
    "split" VARCHAR,
    "name" VARCHAR,
    "value" DOUBLE,
    "wall_time" DOUBLE
);
COMMENT ON TABLE internal.scalar_links IS 'A loss, a metric, a learning rate or a logged number.';
COMMENT ON COLUMN internal.scalar_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.scalar_links.step IS 'The step, from 0.';
COMMENT ON COLUMN internal.scalar_links.epoch IS 'The epoch of a Keras `fit`, from 0.';
COMMENT ON COLUMN internal.scalar_links.split IS 'train, or validation.';
COMMENT ON COLUMN internal.scalar_links.name IS 'Such as loss, learning_rate or accuracy.';
COMMENT ON COLUMN internal.scalar_links.value IS 'Its value.';
COMMENT ON COLUMN internal.scalar_links.wall_time IS 'When it was noted, which is after its step.';

CREATE TABLE internal.name_links (
    "run_id" INTEGER,
    "variable_id" BIGINT,
    "name" VARCHAR
);
COMMENT ON TABLE internal.name_links IS 'The name of a variable, with its layers numbered as in `layer_links`.';
COMMENT ON COLUMN internal.name_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.name_links.variable_id IS 'TensorFlow''s id of its handle.';
COMMENT ON COLUMN internal.name_links.name IS 'Its path, such as model/dense/kernel.';

CREATE TABLE internal.weight_links (
    "run_id" INTEGER,
    "step" BIGINT,
    "epoch" BIGINT,
    "layer" VARCHAR,
    "layer_path" VARCHAR,
    "layer_class" VARCHAR,
    "variable_id" BIGINT,
    "variable" VARCHAR,
    "weight_norm" DOUBLE,
    "gradient_norm" DOUBLE,
    "update_norm" DOUBLE,
    "new_norm" DOUBLE,
    "wall_time" DOUBLE
);
COMMENT ON TABLE internal.weight_links IS 'What an optimizer did to a variable in one step.';
COMMENT ON COLUMN internal.weight_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.weight_links.step IS 'The step, from 0.';
COMMENT ON COLUMN internal.weight_links.epoch IS 'The epoch of a Keras `fit`, from 0.';
COMMENT ON COLUMN internal.weight_links.layer IS 'The innermost layer or tf.Module that the user''s code or model made.';
COMMENT ON COLUMN internal.weight_links.layer_path IS 'All such layers around it, outermost first, with slashes between.';
COMMENT ON COLUMN internal.weight_links.layer_class IS 'The class of the innermost.';
COMMENT ON COLUMN internal.weight_links.variable_id IS 'The variable, as in `variables`.';
COMMENT ON COLUMN internal.weight_links.variable IS 'Its path, such as model/dense/kernel.';
COMMENT ON COLUMN internal.weight_links.weight_norm IS 'Its Euclidean norm before the update.';
COMMENT ON COLUMN internal.weight_links.gradient_norm IS 'That of its gradient, before clipping and without a loss scale.';
COMMENT ON COLUMN internal.weight_links.update_norm IS 'That of its change, with weight decay and constraints.';
COMMENT ON COLUMN internal.weight_links.new_norm IS 'Its own after the update, which shows the direction of that.';
COMMENT ON COLUMN internal.weight_links.wall_time IS 'When it was noted, which is after its step.';

CREATE TABLE internal.death_links (
    "run_id" INTEGER,
    "error_type" VARCHAR,
    "message" VARCHAR,
    "first_message" VARCHAR,
    "step" BIGINT,
    "execution_id" BIGINT,
    "op_id" BIGINT,
    "op_type" VARCHAR,
    "file_path" VARCHAR,
    "line" INTEGER,
    "code" VARCHAR,
    "layer" VARCHAR,
    "layer_path" VARCHAR,
    "layer_class" VARCHAR
);
COMMENT ON TABLE internal.death_links IS 'The exception with which a program ended.';
COMMENT ON COLUMN internal.death_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.death_links.error_type IS 'Its type.';
COMMENT ON COLUMN internal.death_links.message IS 'Its whole message.';
COMMENT ON COLUMN internal.death_links.first_message IS 'That of an earlier op, if one fails too when they run in order.';
COMMENT ON COLUMN internal.death_links.step IS 'The step; of a call that runs several batches, the first.';
COMMENT ON COLUMN internal.death_links.execution_id IS 'The call that failed, or else the last execution of training.';
COMMENT ON COLUMN internal.death_links.op_id IS 'The first op in a graph that fails.';
COMMENT ON COLUMN internal.death_links.op_type IS 'The type of the eager op that did.';
COMMENT ON COLUMN internal.death_links.file_path IS 'The user''s file in its traceback.';
COMMENT ON COLUMN internal.death_links.line IS 'The line in it.';
COMMENT ON COLUMN internal.death_links.code IS 'The text of that line.';
COMMENT ON COLUMN internal.death_links.layer IS 'The innermost layer or tf.Module that the user''s code or model made.';
COMMENT ON COLUMN internal.death_links.layer_path IS 'All such layers around it, outermost first, with slashes between.';
COMMENT ON COLUMN internal.death_links.layer_class IS 'The class of the innermost.';

CREATE TABLE internal.finding_links (
    "run_id" INTEGER,
    "rule" VARCHAR,
    "findings" VARCHAR
);
COMMENT ON TABLE internal.finding_links IS 'What the built-in rules of `check` found when a finished training run was ingested.';
COMMENT ON COLUMN internal.finding_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.finding_links.rule IS 'That of the first warning or error; NULL if the run passed.';
COMMENT ON COLUMN internal.finding_links.findings IS 'The JSON of them all.';

CREATE TABLE internal.part_links (
    "run_id" INTEGER,
    "part_id" INTEGER,
    "op_id" BIGINT,
    "output_slot" INTEGER,
    "lane" BIGINT,
    "op_type" VARCHAR,
    "op_name" VARCHAR,
    "file_path" VARCHAR,
    "line" INTEGER,
    "code" VARCHAR,
    "layer" VARCHAR,
    "layer_path" VARCHAR,
    "layer_class" VARCHAR,
    "phase" VARCHAR
);
COMMENT ON TABLE internal.part_links IS 'An op''s output, a layer or a line that has a part in learning, at the place to edit.';
COMMENT ON COLUMN internal.part_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.part_links.part_id IS 'The part.';
COMMENT ON COLUMN internal.part_links.op_id IS 'The op, if it is one''s output.';
COMMENT ON COLUMN internal.part_links.output_slot IS 'Which of its outputs it is.';
COMMENT ON COLUMN internal.part_links.lane IS 'For an eager op that runs several times in a step, which time.';
COMMENT ON COLUMN internal.part_links.op_type IS 'The op''s type.';
COMMENT ON COLUMN internal.part_links.op_name IS 'The op''s name.';
COMMENT ON COLUMN internal.part_links.file_path IS 'The user''s file; for a built-in layer, the one that made it.';
COMMENT ON COLUMN internal.part_links.line IS 'The line in it.';
COMMENT ON COLUMN internal.part_links.code IS 'Its text.';
COMMENT ON COLUMN internal.part_links.layer IS 'The innermost layer or tf.Module that the user''s code or model made.';
COMMENT ON COLUMN internal.part_links.layer_path IS 'All such layers around it, outermost first, with slashes between.';
COMMENT ON COLUMN internal.part_links.layer_class IS 'The class of the innermost.';
COMMENT ON COLUMN internal.part_links.phase IS 'data, forward, loss, backward, update or metric.';

CREATE TABLE internal.figure_links (
    "run_id" INTEGER,
    "part_id" INTEGER,
    "tensor_id" BIGINT,
    "first_step" BIGINT,
    "step_count" BIGINT,
    "distinct_count" BIGINT,
    "shape" BIGINT[],
    "element_count" BIGINT,
    "min_value" DOUBLE,
    "max_value" DOUBLE,
    "usual_min" DOUBLE,
    "usual_max" DOUBLE,
    "mean" DOUBLE,
    "variance" DOUBLE,
    "nonzero_share" DOUBLE,
    "is_whole" BOOLEAN,
    "first_mean" DOUBLE,
    "first_variance" DOUBLE,
    "first_rms" DOUBLE,
    "last_mean" DOUBLE,
    "last_variance" DOUBLE,
    "last_rms" DOUBLE
);
COMMENT ON TABLE internal.figure_links IS 'What a part held over the run, in the steps in which it was finite.';
COMMENT ON COLUMN internal.figure_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.figure_links.part_id IS 'The part.';
COMMENT ON COLUMN internal.figure_links.tensor_id IS 'Its first tensor.';
COMMENT ON COLUMN internal.figure_links.first_step IS 'The step of that.';
COMMENT ON COLUMN internal.figure_links.step_count IS 'In how many steps it was traced.';
COMMENT ON COLUMN internal.figure_links.distinct_count IS 'How many of those differ from each other.';
COMMENT ON COLUMN internal.figure_links.shape IS 'Its first shape.';
COMMENT ON COLUMN internal.figure_links.element_count IS 'The most elements that it had.';
COMMENT ON COLUMN internal.figure_links.min_value IS 'Its smallest element.';
COMMENT ON COLUMN internal.figure_links.max_value IS 'Its largest.';
COMMENT ON COLUMN internal.figure_links.usual_min IS 'The mean of each step''s smallest.';
COMMENT ON COLUMN internal.figure_links.usual_max IS 'The mean of each step''s largest.';
COMMENT ON COLUMN internal.figure_links.mean IS 'The mean of all its elements.';
COMMENT ON COLUMN internal.figure_links.variance IS 'Their variance.';
COMMENT ON COLUMN internal.figure_links.nonzero_share IS 'The share of them that is not zero.';
COMMENT ON COLUMN internal.figure_links.is_whole IS 'Whether each step''s smallest and largest are whole numbers.';
COMMENT ON COLUMN internal.figure_links.first_mean IS 'Its mean in the first step.';
COMMENT ON COLUMN internal.figure_links.first_variance IS 'Its variance then.';
COMMENT ON COLUMN internal.figure_links.first_rms IS 'Its root mean square then.';
COMMENT ON COLUMN internal.figure_links.last_mean IS 'Its mean in the last step.';
COMMENT ON COLUMN internal.figure_links.last_variance IS 'Its variance then.';
COMMENT ON COLUMN internal.figure_links.last_rms IS 'Its root mean square then.';

CREATE TABLE internal.column_links (
    "run_id" INTEGER,
    "part_id" INTEGER,
    "step" BIGINT,
    "means" DOUBLE[],
    "mean_squares" DOUBLE[]
);
COMMENT ON TABLE internal.column_links IS 'The columns of an input or a target in one training step.';
COMMENT ON COLUMN internal.column_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.column_links.part_id IS 'The part.';
COMMENT ON COLUMN internal.column_links.step IS 'The step, from 0.';
COMMENT ON COLUMN internal.column_links.means IS 'The mean of each column.';
COMMENT ON COLUMN internal.column_links.mean_squares IS 'The mean of its squares.';

CREATE TABLE internal.product_links (
    "run_id" INTEGER,
    "part_id" INTEGER,
    "input_part_id" INTEGER,
    "weight_part_id" INTEGER,
    "bias_part_id" INTEGER,
    "entry_part_id" INTEGER,
    "stacked_on_part_id" INTEGER,
    "variable_id" BIGINT,
    "is_trained" BOOLEAN,
    "is_in_training" BOOLEAN,
    "is_first" BOOLEAN,
    "is_hidden" BOOLEAN,
    "is_normalised" BOOLEAN,
    "is_squashed" BOOLEAN
);
COMMENT ON TABLE internal.product_links IS 'An op that multiplies by a weight, as a dense or a convolutional layer does.';
COMMENT ON COLUMN internal.product_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.product_links.part_id IS 'The part.';
COMMENT ON COLUMN internal.product_links.input_part_id IS 'What it multiplies.';
COMMENT ON COLUMN internal.product_links.weight_part_id IS 'The weight.';
COMMENT ON COLUMN internal.product_links.bias_part_id IS 'The variable that is added to its result.';
COMMENT ON COLUMN internal.product_links.entry_part_id IS 'If it is first, its data before any normalisation.';
COMMENT ON COLUMN internal.product_links.stacked_on_part_id IS 'The product of which its input is a linear function.';
COMMENT ON COLUMN internal.product_links.variable_id IS 'The weight''s variable.';
COMMENT ON COLUMN internal.product_links.is_trained IS 'Whether that is updated from a gradient.';
COMMENT ON COLUMN internal.product_links.is_in_training IS 'Whether a gradient is taken of what it gives.';
COMMENT ON COLUMN internal.product_links.is_first IS 'Whether its input has met no weights yet.';
COMMENT ON COLUMN internal.product_links.is_hidden IS 'Whether its result goes on to further weights.';
COMMENT ON COLUMN internal.product_links.is_normalised IS 'Whether that is normalised before it does.';
COMMENT ON COLUMN internal.product_links.is_squashed IS 'Whether that goes into a sigmoid or a tanh.';

CREATE TABLE internal.criterion_links (
    "run_id" INTEGER,
    "part_id" INTEGER,
    "task" VARCHAR,
    "takes" VARCHAR,
    "scores_part_id" INTEGER,
    "target_part_id" INTEGER,
    "error_part_id" INTEGER,
    "prediction_part_id" INTEGER,
    "activation_part_id" INTEGER,
    "activation" VARCHAR,
    "lowest" DOUBLE,
    "highest" DOUBLE,
    "is_bypassed" BOOLEAN,
    "is_transposed" BOOLEAN,
    "has_labels" BOOLEAN,
    "is_weighted" BOOLEAN,
    "is_in_training" BOOLEAN
);
COMMENT ON TABLE internal.criterion_links IS 'An op in which a loss or a metric compares a prediction with its target.';
COMMENT ON COLUMN internal.criterion_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.criterion_links.part_id IS 'The part.';
COMMENT ON COLUMN internal.criterion_links.task IS 'sparse, categorical, binary, margin or values.';
COMMENT ON COLUMN internal.criterion_links.takes IS 'What it takes the prediction for: logits, probabilities or values.';
COMMENT ON COLUMN internal.criterion_links.scores_part_id IS 'The prediction as it takes it.';
COMMENT ON COLUMN internal.criterion_links.target_part_id IS 'The target.';
COMMENT ON COLUMN internal.criterion_links.error_part_id IS 'The error of each element or row.';
COMMENT ON COLUMN internal.criterion_links.prediction_part_id IS 'The prediction before any clip or reshape.';
COMMENT ON COLUMN internal.criterion_links.activation_part_id IS 'The model''s last op.';
COMMENT ON COLUMN internal.criterion_links.activation IS 'That op''s type; linear for a bare layer; NULL for anything else.';
COMMENT ON COLUMN internal.criterion_links.lowest IS 'The least that it can give.';
COMMENT ON COLUMN internal.criterion_links.highest IS 'The most.';
COMMENT ON COLUMN internal.criterion_links.is_bypassed IS 'Whether the loss takes its input in its place, as Keras''s do.';
COMMENT ON COLUMN internal.criterion_links.is_transposed IS 'Whether it is a softmax over another axis than the last.';
COMMENT ON COLUMN internal.criterion_links.has_labels IS 'Whether the target is data, and neither weighted nor predicted.';
COMMENT ON COLUMN internal.criterion_links.is_weighted IS 'Whether its errors count unequally, as with class weights.';
COMMENT ON COLUMN internal.criterion_links.is_in_training IS 'Whether a gradient is taken of what it gives.';

CREATE TABLE internal.role_links (
    "run_id" INTEGER,
    "role" VARCHAR,
    "part_id" INTEGER,
    "other_part_id" INTEGER,
    "variable_id" BIGINT,
    "name" VARCHAR,
    "details" VARCHAR
);
COMMENT ON TABLE internal.role_links IS 'A further part in its role. tfdbg_sql.model.learning lists the roles.';
COMMENT ON COLUMN internal.role_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.role_links.role IS 'Such as penalty, dropout, cut or frozen.';
COMMENT ON COLUMN internal.role_links.part_id IS 'The part.';
COMMENT ON COLUMN internal.role_links.other_part_id IS 'The part that it bears on, such as its input.';
COMMENT ON COLUMN internal.role_links.variable_id IS 'The variable that it bears on.';
COMMENT ON COLUMN internal.role_links.name IS 'The name of a Python value.';
COMMENT ON COLUMN internal.role_links.details IS 'The JSON of what the recorder noted of that.';

CREATE TABLE internal.progress_links (
    "run_id" INTEGER,
    "step_count" BIGINT,
    "first_loss" DOUBLE,
    "peak_loss" DOUBLE,
    "late_loss" DOUBLE,
    "error" DOUBLE,
    "chance" DOUBLE,
    "share" DOUBLE,
    "is_adversarial" BOOLEAN
);
COMMENT ON TABLE internal.progress_links IS 'How far a run''s training came.';
COMMENT ON COLUMN internal.progress_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.progress_links.step_count IS 'Its steps, traced or not.';
COMMENT ON COLUMN internal.progress_links.first_loss IS 'The loss of the first.';
COMMENT ON COLUMN internal.progress_links.peak_loss IS 'The largest finite loss.';
COMMENT ON COLUMN internal.progress_links.late_loss IS 'The mean loss of the last fifth.';
COMMENT ON COLUMN internal.progress_links.error IS 'The error of that fifth, without penalties; of several, the best.';
COMMENT ON COLUMN internal.progress_links.chance IS 'That of the best constant guess, where the kind of loss is known.';
COMMENT ON COLUMN internal.progress_links.share IS 'The one over the other, or else the late loss over the first.';
COMMENT ON COLUMN internal.progress_links.is_adversarial IS 'Whether two losses work against each other, as in a GAN.';

CREATE TABLE internal.series_links (
    "run_id" INTEGER,
    "op_id" BIGINT,
    "output_slot" INTEGER,
    "lane" BIGINT,
    "tensor_id" BIGINT,
    "element_count" BIGINT,
    "is_float" BOOLEAN,
    "first_step" BIGINT,
    "last_step" BIGINT,
    "last_nonzero_step" BIGINT,
    "peak" DOUBLE
);
COMMENT ON TABLE internal.series_links IS 'An op''s output over a whole run that has gradients.';
COMMENT ON COLUMN internal.series_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.series_links.op_id IS 'The op.';
COMMENT ON COLUMN internal.series_links.output_slot IS 'Which of its outputs it is.';
COMMENT ON COLUMN internal.series_links.lane IS 'For an eager op that runs several times in a step, which time.';
COMMENT ON COLUMN internal.series_links.tensor_id IS 'Its first tensor.';
COMMENT ON COLUMN internal.series_links.element_count IS 'The most elements that it had.';
COMMENT ON COLUMN internal.series_links.is_float IS 'Whether they are floats.';
COMMENT ON COLUMN internal.series_links.first_step IS 'The first step in which it was traced.';
COMMENT ON COLUMN internal.series_links.last_step IS 'The last.';
COMMENT ON COLUMN internal.series_links.last_nonzero_step IS 'The last in which it was not all zeros; -1 if there is none.';
COMMENT ON COLUMN internal.series_links.peak IS 'Its largest root mean square.';

CREATE TABLE internal.answer_links (
    "run_id" INTEGER,
    "rule" VARCHAR,
    "library" VARCHAR,
    "answer" VARCHAR
);
COMMENT ON TABLE internal.answer_links IS 'What a built-in rule answered then, with its defaults, so that `check` need not ask again.';
COMMENT ON COLUMN internal.answer_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.answer_links.rule IS 'The rule.';
COMMENT ON COLUMN internal.answer_links.library IS 'The fingerprint of the saved queries that it was one of.';
COMMENT ON COLUMN internal.answer_links.answer IS 'The JSON of its rows.';

DROP TABLE internal.node_links;
CREATE TABLE internal.node_links (
    "run_id" INTEGER,
    "node_id" INTEGER,
    "op_ids" BIGINT[],
    "iteration" INTEGER,
    "call_ids" BIGINT[],
    "result_slot" INTEGER,
    "function_name" VARCHAR,
    "node_type" VARCHAR,
    "is_automatic" BOOLEAN,
    "is_sink" BOOLEAN,
    "is_library" BOOLEAN,
    "is_result" BOOLEAN,
    "writer_ids" INTEGER[],
    "input_count" INTEGER,
    "inputs" INTEGER[][],
    "upstream" UINTEGER,
    "downstream" UINTEGER,
    "context" UINTEGER,
    "input_types" UINTEGER,
    "nearby" UINTEGER
);
COMMENT ON TABLE internal.node_links IS 'An op as two runs can share it: a graph op with its twins in retraces of its function, or the nth execution of an eager op in each step. The digests leave out names and lines.';
COMMENT ON COLUMN internal.node_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.node_links.node_id IS 'Its number in the run.';
COMMENT ON COLUMN internal.node_links.op_ids IS 'The ops that it stands for. The first gives its name and place.';
COMMENT ON COLUMN internal.node_links.iteration IS 'Which execution of an eager op; the highest takes in all later.';
COMMENT ON COLUMN internal.node_links.call_ids IS 'For a function''s result, the eager ops that call the function.';
COMMENT ON COLUMN internal.node_links.result_slot IS 'Which of their outputs it is.';
COMMENT ON COLUMN internal.node_links.function_name IS 'The outermost function around it.';
COMMENT ON COLUMN internal.node_links.node_type IS 'The op''s type; `call` for a call of a function.';
COMMENT ON COLUMN internal.node_links.is_automatic IS 'Whether it is a gradient op that the user did not write.';
COMMENT ON COLUMN internal.node_links.is_sink IS 'Whether it only stores or passes on its inputs, and has no trace.';
COMMENT ON COLUMN internal.node_links.is_library IS 'Whether it is automatic, or Keras made it.';
COMMENT ON COLUMN internal.node_links.is_result IS 'Whether its value leaves the dataflow, other than as a model''s.';
COMMENT ON COLUMN internal.node_links.writer_ids IS 'For the read of a variable, the nodes that write that.';
COMMENT ON COLUMN internal.node_links.input_count IS 'Its inputs, those that no node makes included.';
COMMENT ON COLUMN internal.node_links.inputs IS '[node, slot, port] of each; port is -1 where order is immaterial.';
COMMENT ON COLUMN internal.node_links.upstream IS 'Digest of all that it is computed from; NULL if that is nothing.';
COMMENT ON COLUMN internal.node_links.downstream IS 'Digest of what is computed from it, without its gradients.';
COMMENT ON COLUMN internal.node_links.context IS 'Digest of both, gradients and their other inputs included.';
COMMENT ON COLUMN internal.node_links.input_types IS 'Digest of the types of the ops that feed it.';
COMMENT ON COLUMN internal.node_links.nearby IS 'Digest of the types two ops upstream and one downstream.';

CREATE TABLE internal.bookmark_links (
    "run_id" INTEGER,
    "task" VARCHAR,
    "row" BIGINT,
    "premises" BLOB,
    "state" BLOB
);
COMMENT ON TABLE internal.bookmark_links IS 'How far the linking of a growing run''s executions has come, so that the next can go on.';
COMMENT ON COLUMN internal.bookmark_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.bookmark_links.task IS 'Which part of the work.';
COMMENT ON COLUMN internal.bookmark_links.row IS 'How many executions lie before the bookmark.';
COMMENT ON COLUMN internal.bookmark_links.premises IS 'Digest of all that the work so far rests on.';
COMMENT ON COLUMN internal.bookmark_links.state IS 'What it has come to, as MessagePack in zstd.';
