-- title: The traces of some sites that can be compared, each with its site's columns
-- param: sites VARCHAR | The name of the caller's rows of `node_sites`, each with a `counter_id` and its `first_step`.
-- param: step BIGINT | One step, or NULL for all.

SELECT s.* EXCLUDE (run_id, site_id, counter_id, first_step, node_type), t.* EXCLUDE (event_step, site_id, execution_id)
FROM internal.traces_of($run_ids) AS t
-- With three keys DuckDB expects few rows, and may put them all into a hash table.
JOIN query_table($sites) AS s ON s.site_id = t.site_id AND hash(s.run_id, s.counter_id) = hash(t.run_id, t.counter_id)
-- Where a watched run's traces begin again within a step, its turns cannot be counted.
ANTI JOIN internal.resumptions($run_ids) AS r ON r.run_id = t.run_id AND r.step = t.step AND t.wall_time >= r.wall_time
WHERE t.step >= s.first_step AND ($step IS NULL OR t.step = $step)
    AND (t.element_count IS NOT NULL OR t.has_nonfinite IS NOT NULL);
