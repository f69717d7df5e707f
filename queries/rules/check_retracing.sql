-- title: A function that is traced again and again
-- use: A rule of `check`. A few shapes that recur, and new models, are traced anew with good cause.
-- param: min_traces INTEGER = 5 | How often one line must have had the function traced.

WITH traces AS MATERIALIZED (
    SELECT *, row_number() OVER in_order AS nth,
           last_call > lead(first_call) OVER in_order AS is_reused
    FROM internal.rule_traced_calls($run)
    WINDOW in_order AS (PARTITION BY function_name, file_path, line, variables ORDER BY first_call)
),
retraced AS MATERIALIZED (
    SELECT function_name, file_path, line, any_value(code) AS code, count(*) AS trace_count,
           sum(call_count) AS calls, min(step) FILTER (nth = 2) AS step, list(graph_id) AS graph_ids
    FROM traces
    GROUP BY function_name, file_path, line, variables
    HAVING trace_count >= $min_traces AND (2 * trace_count > calls OR NOT bool_or(is_reused))
),
-- What tells one trace from the next shows in the ops that they all have.
ops AS (
    SELECT r.graph_ids, s.op_name, min(t.tensor_id) AS tensor_id, any_value(s.line) AS line,
           count(DISTINCT coalesce(t.shape::VARCHAR, t.element_count::VARCHAR)) > 1 AS shape_differs,
           any_value(s.op_type) = 'Const' AND count(DISTINCT t.value) > 1 AS constant_differs,
           count(DISTINCT s.graph_id) AS graph_count
    FROM (SELECT graph_ids, unnest(graph_ids) AS graph_id FROM retraced) AS r
    JOIN internal.site_links AS s USING (graph_id)
    JOIN internal.traces AS t USING (run_id, site_id)
    WHERE s.run_id = internal.run_named($run)
    GROUP BY r.graph_ids, s.op_name, s.output_slot
),
reasons AS (
    SELECT graph_ids, arg_min(op_name, tensor_id) FILTER (shape_differs) AS reshaped,
           arg_min(op_name, tensor_id) FILTER (constant_differs) AS constant,
           min(graph_count) < max(graph_count) AS ops_differ
    FROM ops
    GROUP BY graph_ids
)
SELECT NULL::VARCHAR AS op_type, r.function_name AS op_name, r.step, r.file_path, r.line, r.code,
       'warning' AS severity,
       format('{} was traced {:,} times in {:,} calls. ', r.function_name, r.trace_count, r.calls) || CASE
           WHEN reshaped IS NOT NULL THEN format(
               'The shape of {} differs from trace to trace: pad the inputs, or give tf.function an '
               || 'input_signature with None for the sizes that vary.', reshaped)
           WHEN constant IS NOT NULL THEN format(
               'The constant {} differs from trace to trace, so a Python number is an argument: '
               || 'pass it as a tensor.', constant)
           WHEN ops_differ THEN 'The traces hold different ops, so a Python argument steers a loop or '
               || 'a branch: pass it as a tensor.'
           ELSE 'No shape was seen to change. Pass Python numbers and objects as tensors, and make '
               || 'the tf.function once, outside the loop.'
       END AS message
FROM retraced AS r LEFT JOIN reasons USING (graph_ids)
QUALIFY row_number() OVER (PARTITION BY r.function_name, r.file_path, r.line ORDER BY r.step) = 1
ORDER BY r.file_path, r.line;
