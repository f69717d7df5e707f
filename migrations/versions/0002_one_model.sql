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
