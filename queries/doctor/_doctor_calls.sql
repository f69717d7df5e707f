-- title: The calls of functions from Python, each with the number of its traces
-- param: run RUN | The run.

WITH traced AS (
    SELECT t.execution_id, count(*) AS trace_count
    FROM internal.traces AS t
    WHERE t.run_id = internal.run_named($run)
    GROUP BY ALL
)
SELECT e.execution_id, e.function_name, nullif(e.graph_id, '') AS graph_id, e.num_outputs,
       e.wall_time, e.file_path, e.line, coalesce(t.trace_count, 0) AS trace_count
FROM main.executions AS e LEFT JOIN traced AS t USING (execution_id)
WHERE e.run_id = internal.run_named($run) AND e.function_name IS NOT NULL;
