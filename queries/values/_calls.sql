-- title: The calls of functions from Python, each with a count of its traces

WITH traced AS (
    SELECT t.execution_id, count(*) AS trace_count,
           sum(t.has_nonfinite::INTEGER)::BIGINT AS nonfinite_count
    FROM internal.traces AS t
    WHERE t.run_id = internal.run_named($run)
    GROUP BY ALL
)
SELECT e.*, coalesce(t.trace_count, 0) AS trace_count, t.nonfinite_count
FROM main.executions AS e LEFT JOIN traced AS t USING (execution_id)
WHERE e.run_id = internal.run_named($run)
  AND (e.function_name IS NOT NULL OR starts_with(e.op_type, '__inference_'));
