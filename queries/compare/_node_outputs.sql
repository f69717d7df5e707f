-- title: The eager tensors of some runs, each with its node

WITH members AS MATERIALIZED (
    SELECT run_id, node_id, node_type, iteration, result_slot, call_ids, unnest(op_ids) AS op_id
    FROM internal.node_rows($run_ids)
), results AS (
    SELECT DISTINCT run_id, node_id, result_slot, unnest(call_ids) AS op_id FROM members
), executed AS (
    SELECT k.*, m.node_id, m.node_type
    FROM internal.execution_links AS k
    JOIN (SELECT run_id, max(iteration) AS last FROM members GROUP BY run_id) AS l USING (run_id)
    -- One key, or DuckDB first pairs all executions of one op.
    JOIN members AS m
        ON hash(m.run_id, m.op_id, m.iteration) = hash(k.run_id, k.op_id, least(k.iteration, l.last)::INTEGER)
)
-- An output of a call belongs to the function's result, wherever that stands in the tuple.
SELECT coalesce(r.node_id, k.node_id) AS node_id, k.node_type,
       if(r.node_id IS NULL, coalesce(o.position, 0), 0) AS slot,
       d.device_name, k.op_id, k.counter_id, k.step, k.iteration, e.wall_time,
       o.* EXCLUDE (execution_id, position, tf_tensor_id, device_id)
FROM internal.outputs AS o
JOIN executed AS k USING (run_id, execution_id)
JOIN internal.executions AS e USING (run_id, execution_id)
LEFT JOIN results AS r ON r.run_id = o.run_id AND r.op_id = k.op_id AND r.result_slot = o.position
LEFT JOIN internal.device_names AS d
    ON d.run_id = o.run_id AND d.device_id = o.device_id
    AND d.set_id = internal.set_of(o.execution_id)
WHERE o.element_count IS NOT NULL OR o.has_nonfinite IS NOT NULL;
