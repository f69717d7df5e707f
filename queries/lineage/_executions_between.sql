-- title: The executions of a stretch of a run, and those of the calls that reach into it
-- param: run RUN | The run.
-- param: since DOUBLE | The earliest wall time.
-- param: until DOUBLE | The latest.

SELECT e.execution_id, e.wall_time, e.input_tensor_ids, k.op_id, k.step
FROM internal.executions AS e
JOIN (FROM internal.execution_links WHERE run_id = internal.run_named($run)) AS k
    USING (execution_id)
WHERE e.run_id = internal.run_named($run)
  AND (e.wall_time BETWEEN $since AND $until
       OR e.execution_id IN (SELECT execution_id FROM internal.traces_between($run, $since, $until)));
