-- title: The traces of a stretch of a run, with what links them
-- param: run RUN | The run.
-- param: since DOUBLE | The earliest wall time.
-- param: until DOUBLE | The latest.

-- A pass is one call, or where there is none, one step.
SELECT t.tensor_id, t.wall_time, t.execution_id, t.step, t.iteration, s.op_id, s.output_slot,
       coalesce(t.execution_id, -1 - t.step) AS pass
FROM internal.traces AS t
JOIN (FROM internal.site_links WHERE run_id = internal.run_named($run)) AS s USING (site_id)
WHERE t.run_id = internal.run_named($run) AND t.wall_time BETWEEN $since AND $until;
