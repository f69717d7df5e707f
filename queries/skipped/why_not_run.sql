-- title: Why an op never ran
-- use: When an op or a line has no tensors. Given neither, it lists the ops that never ran.
-- param: op VARCHAR = NULL | The op's name, with or without its scopes. An eager op goes by its type.
-- param: line INTEGER = NULL | Only ops made at this line.
-- param: file VARCHAR = NULL | Only ops made in this file.
-- column: reason | unused, branch_not_taken, empty_loop or never_called. Or else ran, or
--   not_recorded: the dump does not show whether or why.
-- column: message | The reason in words.
-- column: run_count | How often it ran; NULL if that is not recorded.
-- column: condition | For a branch or a loop, the name of the op that gives its condition.
-- column: condition_file_path | The user's file of that branching or loop.
-- column: condition_line | Its line.
-- column: condition_code | Its text.
-- column: condition_op_id | The op that gives the condition.

WITH asked AS MATERIALIZED (
    SELECT o.*, b.num_outputs
    FROM internal.ops_of($run) AS o
    LEFT JOIN (FROM internal.ops WHERE run_id = internal.run_named($run)) AS b USING (op_id)
    WHERE internal.is_op(o.op_name, $op) AND internal.is_file(o.file_path, $file)
      AND ($line IS NULL OR o.line = $line)
      AND ($op IS NOT NULL OR NOT (o.is_gradient OR internal.is_scaffolding_op(o.op_type)))
      -- Keras builds such a graph only to learn shapes.
      AND NOT coalesce(ends_with(o.function_name, 'scratch_graph'), false)
    -- What a loop or a branch takes from outside is named after the op that made it.
    QUALIFY o.op_type <> 'Placeholder' OR bool_and(o.op_type = 'Placeholder') OVER ()
),
doubt AS MATERIALIZED (FROM internal.doubt_of_silence($run)),
answers AS (
    SELECT o.*, s.* EXCLUDE (op_id, reason), n.run_count,
           CASE WHEN n.run_count > 0 THEN 'ran' ELSE coalesce(s.reason, 'not_recorded') END AS reason
    FROM asked AS o
    LEFT JOIN internal.run_counts($run) AS n USING (op_id)
    LEFT JOIN (FROM internal.skipped_ops($run) WHERE NOT EXISTS (FROM doubt)) AS s USING (op_id)
),
-- A function may be traced many times, and a trace that never runs is no news if another does.
merged AS (
    SELECT * REPLACE (sum(run_count) OVER op AS run_count)
    FROM answers
    WINDOW op AS (PARTITION BY function_name, op_name, op_type, file_path, line)
    QUALIFY op_id = arg_min(op_id, (list_position(
        ['ran', 'not_recorded', 'branch_not_taken', 'empty_loop', 'unused', 'never_called'], reason),
        op_id)) OVER op
        -- Keras gives the ops of each trace other scopes.
        AND (reason <> 'never_called'
             OR bool_and(reason = 'never_called') OVER (PARTITION BY function_name, file_path, line))
)
SELECT o.op_name, o.op_type, o.line, o.reason,
       CASE o.reason
           WHEN 'ran' THEN 'It ran ' || if(o.run_count = 1, 'once', format('{:,} times', o.run_count)) || if(
               internal.run_named($run) IN (FROM internal.sampled_runs), ' in the traced steps.', '.')
           WHEN 'unused' THEN 'Nothing needs its result, so TensorFlow left it out.'
           WHEN 'never_called' THEN format('{} was traced, but never called.', o.graph_name)
           WHEN 'not_recorded' THEN if(o.op_id IN (SELECT op_id FROM internal.noted_ops($run) WHERE kind = 'merged'),
               'TensorFlow merges it into the op that takes it, so it has no tensor of its own.',
               internal.why_untraced(
                   o.op_type, o.num_outputs, if(internal.traces_all_dtypes($run), NULL, r.mode),
                   (SELECT doubt FROM doubt)))
           ELSE internal.why_skipped(o.part, c.file_path, c.line, c.code) END AS message,
       if(o.reason = 'not_recorded', NULL, coalesce(o.run_count, 0))::BIGINT AS run_count,
       o.file_path, o.code, o.function_name, c.op_name AS condition,
       c.file_path AS condition_file_path, c.line AS condition_line, c.code AS condition_code,
       o.op_id, c.op_id AS condition_op_id
FROM merged AS o LEFT JOIN internal.conditions($run) AS c USING (control_op_id),
     (FROM internal.runs WHERE run_id = internal.run_named($run)) AS r
WHERE $op IS NOT NULL OR $line IS NOT NULL OR o.reason NOT IN ('ran', 'not_recorded')
ORDER BY o.reason IN ('never_called', 'not_recorded') AND $line IS NOT NULL, o.op_id;
