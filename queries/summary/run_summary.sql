-- title: What a run holds, in one row
-- use: As the first look at a dump.
-- like: runs
-- column: seconds | From the first tensor to the last.
-- column: graph_count | Graphs built.
-- column: graph_op_count | Ops added to them.
-- column: first_nonfinite_step | The step of the earliest of them.
-- column: stored_count | Tensors whose whole value is stored.

WITH seen AS (
    SELECT max(t.wall_time) - min(t.wall_time) AS seconds, min(t.step) AS first_step,
           max(t.step) AS last_step, count(*) AS tensor_count,
           count(t.has_nonfinite) AS checked_count,
           sum(t.has_nonfinite::INTEGER)::BIGINT AS nonfinite_count,
           arg_min(t.step, (t.wall_time, t.tensor_id)) FILTER (t.has_nonfinite) AS first_nonfinite_step,
           count(t.blob_id) AS stored_count
    FROM internal.tensors_of($run) AS t
)
SELECT r.name AS run, r.mode, r.tensorflow_version, r.started_at, r.status, seen.*,
       r.execution_count, r.trace_count,
       (SELECT count(*) FROM internal.graphs AS g WHERE g.run_id = r.run_id) AS graph_count,
       (SELECT count(*) FROM internal.ops AS o WHERE o.run_id = r.run_id) AS graph_op_count,
       (SELECT count(*) FROM main.ingest_problems AS p
        WHERE p.run_id = r.run_id AND p.severity <> 'info') AS problem_count
FROM main.runs AS r, seen
WHERE r.run_id = internal.run_named($run);
