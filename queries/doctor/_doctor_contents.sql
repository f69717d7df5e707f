-- title: The mode holds no health, or the program ran no graph
-- param: run RUN | The run.

SELECT 'no_health' AS kind, 'info' AS severity,
       format('Mode {} does not record whether a tensor is finite, so a NaN cannot be seen.',
              r.mode) AS message,
       'Pass tensor_debug_mode="FULL_HEALTH" to enable_dump_debug_info, or use `tfdbg-sql record`.' AS remedy
FROM internal.runs AS r
WHERE r.run_id = internal.run_named($run) AND r.mode IN ('UNSPECIFIED', 'NO_TENSOR', 'SHAPE')
UNION ALL
SELECT 'eager_only', 'info',
       'No op ran in a recorded graph. Eager ops have no names, so they go by their type and line.',
       'None is needed. For op names, put the step in a tf.function.'
FROM internal.runs AS r
WHERE r.run_id = internal.run_named($run) AND r.trace_count = 0 AND r.execution_count > 0
  AND NOT EXISTS (FROM internal.executions AS e
                  WHERE e.run_id = internal.run_named($run) AND starts_with(e.op_type, '__'))
  AND NOT EXISTS (FROM internal.graph_links AS g
                  WHERE g.run_id = internal.run_named($run) AND g.role = 'function'
                    AND NOT ends_with(g.function_name, 'scratch_graph'));
