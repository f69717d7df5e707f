-- title: Each trace of a function that a line called, with its calls

WITH executions AS MATERIALIZED (
    SELECT e.*, count(*) FILTER (e.op_type = 'VarHandleOp') OVER (ORDER BY e.execution_id) AS variables
    FROM main.executions AS e
    WHERE e.run_id = internal.run_named($run)
      AND (e.op_type = 'VarHandleOp' OR e.function_name IS NOT NULL)
)
-- Each trace is compiled under a name of its own. `variables` were made before its first call.
SELECT function_name, file_path, line, any_value(code) AS code, op_type AS compiled_name,
       any_value(graph_id) AS graph_id, count(*) AS call_count, min(execution_id) AS first_call,
       max(execution_id) AS last_call, min(step) AS step, min(variables) AS variables
FROM executions
WHERE function_name IS NOT NULL AND NOT starts_with(function_name, '__backward')
GROUP BY function_name, file_path, line, op_type;
