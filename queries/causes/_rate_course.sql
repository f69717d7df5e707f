-- title: The course of a run's learning rate, in one row
-- param: least DOUBLE | The share of its peak below which it has collapsed.
-- column: collapse_step | From which on it stays below that.
-- column: high_step | The last in which it is known to be above.

WITH rates AS (
    SELECT step, value AS rate FROM internal.scalar_links
    WHERE run_id = internal.run_named($run) AND name = 'learning_rate' AND split = 'train'
    UNION ALL
    SELECT step, abs(step_mean) FROM internal.part_steps(internal.run_named($run))
    WHERE part_id = (SELECT min(part_id) FROM internal.roles($run) WHERE role = 'rate')
)
SELECT max(rate) AS peak_rate, arg_max(rate, step) AS last_rate,
       coalesce(last_rate = peak_rate AND last_rate > arg_min(rate, step), false) AS is_rising,
       min(step) FILTER (step > last_high) AS collapse_step, min(step) AS first_step,
       count(DISTINCT try_cast(rate AS FLOAT)) AS rate_count,
       max(last_high) AS high_step
FROM (SELECT *, max(if(is_high, step, NULL)) OVER () AS last_high
      FROM (SELECT *, rate > $least * max(rate) OVER () AS is_high FROM rates));
