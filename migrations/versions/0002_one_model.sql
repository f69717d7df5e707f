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
    "basis" VARCHAR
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
COMMENT ON COLUMN internal.layer_links.basis IS 'recorded, or inferred and by what.';

CREATE TABLE internal.layer_output_links (
    "run_id" INTEGER,
    "layer" VARCHAR,
    "layer_path" VARCHAR,
    "layer_class" VARCHAR,
    "position" INTEGER,
    "op_id" BIGINT,
    "output_slot" INTEGER
);
COMMENT ON TABLE internal.layer_output_links IS 'An op whose output a layer returns while it trains.';
COMMENT ON COLUMN internal.layer_output_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.layer_output_links.layer IS 'The innermost layer or tf.Module that the user''s code or model made.';
COMMENT ON COLUMN internal.layer_output_links.layer_path IS 'All such layers around it, outermost first, with slashes between.';
COMMENT ON COLUMN internal.layer_output_links.layer_class IS 'The class of the innermost.';
COMMENT ON COLUMN internal.layer_output_links.position IS 'Which of the layer''s outputs it is, from 0.';
COMMENT ON COLUMN internal.layer_output_links.op_id IS 'The op.';
COMMENT ON COLUMN internal.layer_output_links.output_slot IS 'Which of the op''s outputs it is.';

CREATE TABLE internal.scalar_links (
    "run_id" INTEGER,
    "step" BIGINT,
    "epoch" BIGINT,
    "split" VARCHAR,
    "name" VARCHAR,
    "value" DOUBLE
);
COMMENT ON TABLE internal.scalar_links IS 'A loss, a metric, a learning rate or a logged number.';
COMMENT ON COLUMN internal.scalar_links.run_id IS 'The run.';
COMMENT ON COLUMN internal.scalar_links.step IS 'The step, from 0.';
COMMENT ON COLUMN internal.scalar_links.epoch IS 'The epoch of a Keras `fit`, from 0.';
COMMENT ON COLUMN internal.scalar_links.split IS 'train, or validation.';
COMMENT ON COLUMN internal.scalar_links.name IS 'Such as loss, learning_rate or accuracy.';
COMMENT ON COLUMN internal.scalar_links.value IS 'Its value.';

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
    "update_norm" DOUBLE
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
