-- title: One scalar through the runs, from first to last
-- use: To compare the loss, a metric or a logged number over a sweep. `scalars` has each step.
-- like: scalars
-- param: name VARCHAR = 'loss' | Its name in `scalars`.
-- column: value_count | How many values it has.
-- column: first_value | Its value in its first step.
-- column: last_value | Its value in its last.
-- column: min_value | The smallest finite one.
-- column: max_value | The largest.
-- column: first_step | The first step that has one.
-- column: last_step | The last.

SELECT r.run, s.split, s.first_value, s.last_value, s.min_value, s.max_value, s.first_step,
       s.last_step, s.value_count
FROM internal.tagged_runs($tag) AS r
LEFT JOIN internal.scalar_totals AS s ON s.run_id = r.run_id AND s.name = $name
ORDER BY r.number, s.split;
