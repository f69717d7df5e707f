-- title: Functions that were called and left no traces

WITH untraced AS (
    SELECT c.function_name, count(*) AS call_count, arg_min(c.file_path, c.execution_id) AS file_path,
           arg_min(c.line, c.execution_id) AS line,
           count(nullif(c.graph_id, '')) = 0 AND NOT starts_with(c.function_name, '__backward')
           AND c.function_name NOT IN (
               SELECT g.graph_name FROM internal.graphs AS g WHERE g.run_id = internal.run_named($run)
           ) AS is_late
    FROM internal.calls($run) AS c
    WHERE c.function_name <> 'initialize_variables'
    GROUP BY c.function_name
    HAVING max(c.trace_count) = 0
)
SELECT if(is_late, 'late_start', 'untraced_function') AS kind,
       if(is_late AND call_count > 1, 'warning', 'info') AS severity,
       CASE
           WHEN is_late THEN function_name || ' was traced before recording began'
           WHEN starts_with(function_name, '__backward') THEN
               function_name || ' is a backward pass that TensorFlow''s recorder leaves out'
           ELSE function_name || ' left no traces, as happens to a loaded SavedModel and to a '
                || 'function whose ops the mode or a filter leaves out'
       END || format(': its {} results, but not the ops inside.',
                     if(call_count = 1, 'call shows', format('{:,} calls show', call_count))) AS message,
       CASE
           WHEN is_late THEN 'Call enable_dump_debug_info before the function is first called or '
                             || 'loaded, or use `tfdbg-sql record`.'
           WHEN starts_with(function_name, '__backward') THEN
               'Open the GradientTape inside the tf.function, or use `tfdbg-sql record`.'
           ELSE 'Build the model from its Python code while recording, without a filter.'
       END AS remedy,
       file_path, line
FROM untraced
WHERE is_late OR NOT EXISTS (
    FROM internal.ledger AS l
    WHERE l.run_id = internal.run_named($run) AND l.kind = 'graph_execution_traces'
      AND (l.records_consumed = 1000 OR l.size IS NULL));
