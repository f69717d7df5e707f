-- title: The calls of functions from Python, with a count of their traces
-- use: To pick a call for call_traces. A change of graph_id from call to call is a retrace.
-- like: executions
-- param: run RUN | The run to inspect.
-- param: function VARCHAR = NULL | The function's name. Default: all.
-- column: trace_count | Its traces in the dump; none if the circular buffer dropped them.
-- column: nonfinite_count | Those of them that hold a NaN or an infinity.

WITH traced AS (
    SELECT t.execution_id, count(*) AS trace_count,
           sum(t.has_nonfinite::INTEGER)::BIGINT AS nonfinite_count
    FROM internal.traces AS t
    WHERE t.run_id = internal.run_named($run)
    GROUP BY ALL
)
SELECT e.function_name, e.step, coalesce(t.trace_count, 0) AS trace_count, t.nonfinite_count,
       e.file_path, e.line, e.execution_id, e.graph_id
FROM main.executions AS e LEFT JOIN traced AS t USING (execution_id)
WHERE e.run_id = internal.run_named($run)
  AND (e.function_name IS NOT NULL OR starts_with(e.op_type, '__inference_'))
  AND (e.function_name = $function OR internal.is_op(e.op_type, $function))
ORDER BY e.wall_time, e.execution_id;
