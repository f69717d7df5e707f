-- title: A stretch of a run, widened to hold the whole of each call or Session step that it cuts

WITH moments AS NOT MATERIALIZED (
    SELECT coalesce(t.execution_id, -2 - t.step, -1) AS pass, t.wall_time
    FROM internal.traces AS t WHERE t.run_id = $run_id
    UNION ALL
    SELECT e.execution_id, e.wall_time FROM internal.executions AS e WHERE e.run_id = $run_id
)
SELECT min(wall_time) AS since, max(wall_time) AS until
FROM moments WHERE pass IN (SELECT pass FROM moments WHERE wall_time BETWEEN $since AND $until);
