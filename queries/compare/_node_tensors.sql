-- title: The tensors of some runs, each with its node and its turn among the node's in that step
-- param: step BIGINT | One step, or NULL for all.

WITH used AS (
    SELECT run_id, site_id, counter_id, min(step) AS first_step, max(iteration) > 0 AS repeats
    FROM internal.traces_of($run_ids)
    GROUP BY run_id, site_id, counter_id
), sites AS MATERIALIZED (
    SELECT s.*, u.counter_id, count(*) OVER (PARTITION BY run_id, s.node_id, s.slot) = 1 AS is_sole,
           -- TensorFlow's default buffer begins within a step, where turns cannot be counted.
           if(u.repeats AND r.trace_count = 1000, u.first_step + 1, u.first_step) AS first_step
    FROM internal.node_sites($run_ids) AS s
    JOIN used AS u USING (run_id, site_id) JOIN internal.runs AS r USING (run_id)
), sole_sites AS (FROM sites WHERE is_sole), shared_sites AS (FROM sites WHERE NOT is_sole)
-- Sorting is slow, and needed only where several sites count iterations for one node.
SELECT *, iteration AS turn FROM internal.site_traces($run_ids, 'sole_sites', $step)
UNION ALL BY NAME
SELECT *, row_number() OVER (
    PARTITION BY run_id, node_id, slot, step ORDER BY device_name, tensor_id) - 1 AS turn
FROM (
    FROM internal.site_traces($run_ids, 'shared_sites', $step)
    UNION ALL BY NAME
    SELECT * FROM internal.node_outputs($run_ids) AS o
    ANTI JOIN internal.resumptions($run_ids) AS r ON r.run_id = o.run_id AND r.step = o.step AND o.wall_time >= r.wall_time
    WHERE $step IS NULL OR o.step = $step
);
