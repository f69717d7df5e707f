-- title: The run is empty or only partly ingested, holds no health, or ran no graph

WITH r AS (FROM internal.runs WHERE run_id = internal.run_named($run))
SELECT 'empty' AS kind, 'error' AS severity,
       'The dump holds no tensor and no execution, so it says nothing of how the program ran. '
       || 'With the default buffer they are written only at a clean exit: a program that was '
       || 'killed, or is still running, leaves none.' AS message,
       'Pass circular_buffer_size=-1 to enable_dump_debug_info before the first op, or use '
       || '`tfdbg-sql record`. On a cluster, ingest the dump folder of every worker too.' AS remedy
FROM r WHERE r.status = 'complete' AND coalesce(r.trace_count, 0) + coalesce(r.execution_count, 0) = 0
  AND NOT EXISTS (FROM internal.recorder_notes($run) WHERE key = 'sampled')
UNION ALL
SELECT 'partial_ingest', 'warning',
       'Only part of the dump is in the warehouse: its ingest was interrupted, or is going on.',
       format('Ingest {} again; that goes on where it stopped.', r.path)
FROM r WHERE r.status <> 'complete'
UNION ALL
SELECT 'no_health', 'info',
       format('Mode {} does not record whether a tensor is finite, so a NaN cannot be seen.', r.mode),
       'Pass tensor_debug_mode="FULL_HEALTH" to enable_dump_debug_info, or use `tfdbg-sql record`.'
FROM r WHERE r.mode IN ('UNSPECIFIED', 'NO_TENSOR', 'SHAPE')
UNION ALL
SELECT 'eager_only', 'info',
       'No op ran in a recorded graph. Eager ops have no names, so they go by their type and line.',
       'None is needed. For op names, put the step in a tf.function.'
FROM r WHERE r.trace_count = 0 AND r.execution_count > 0
  AND NOT EXISTS (FROM internal.executions AS e
                  WHERE e.run_id = internal.run_named($run) AND starts_with(e.op_type, '__'))
  AND NOT EXISTS (FROM internal.graph_links AS g
                  WHERE g.run_id = internal.run_named($run) AND g.role = 'function'
                    AND NOT ends_with(g.function_name, 'scratch_graph'));
