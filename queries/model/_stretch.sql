-- title: The wall times between which some steps of a run lie, whatever counts them
-- param: first_step BIGINT | The first of the steps.
-- param: last_step BIGINT | The last.

SELECT min(wall_time) AS since, max(wall_time) AS until
FROM (
    SELECT step, wall_time FROM internal.traces WHERE run_id = internal.run_named($run)
    UNION ALL
    SELECT step, wall_time FROM main.executions WHERE run_id = internal.run_named($run)
)
WHERE coalesce(step, 0) BETWEEN $first_step AND $last_step;
