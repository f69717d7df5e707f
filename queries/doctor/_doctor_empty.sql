-- title: Nothing that ran was recorded
-- param: run RUN | The run.

SELECT 'empty' AS kind, 'error' AS severity,
       'The dump holds no tensor and no execution, so it says nothing of how the program ran. '
       || 'With the default buffer they are written only at a clean exit: a program that was '
       || 'killed, or is still running, leaves none.' AS message,
       'Pass circular_buffer_size=-1 to enable_dump_debug_info before the first op, or use '
       || '`tfdbg-sql record`. On a cluster, ingest the dump folder of every worker too.' AS remedy
FROM internal.runs AS r
WHERE r.run_id = internal.run_named($run) AND r.status = 'complete'
  AND coalesce(r.trace_count, 0) + coalesce(r.execution_count, 0) = 0;
