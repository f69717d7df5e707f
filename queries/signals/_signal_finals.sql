-- title: The norm with which each trained weight of some runs ends. `restore_best_weights` and `use_ema` set it last
-- param: norms VARCHAR | The name of the caller's rows of `signal_norms`.

WITH lasts AS MATERIALIZED (
    SELECT DISTINCT ON (run_id, variable_id) * EXCLUDE (kind, slack) FROM query_table($norms)
    -- A watched run lacks eager ops.
    WHERE kind = 'new_weight' AND run_id NOT IN (FROM internal.sampled_runs)
    ORDER BY run_id, variable_id, wall_time DESC, step DESC
), writes AS (
    SELECT run_id, l.variable_id, arg_max(e.input_tensor_ids[2], e.execution_id) AS tf_tensor_id
    FROM internal.executions AS e JOIN lasts AS l USING (run_id)
    WHERE e.op_type = 'AssignVariableOp' AND e.input_tensor_ids[1] = l.variable_id AND e.wall_time > l.wall_time
    GROUP BY ALL
), written AS (
    SELECT run_id, w.variable_id, any_value(pow(o.element_count * (o.mean ** 2 + abs(o.variance)), 0.5)) AS norm
    FROM writes AS w JOIN internal.outputs AS o USING (run_id, tf_tensor_id) GROUP BY ALL
)
SELECT l.* REPLACE (coalesce(w.norm, l.mean) AS mean), 'final_weight' AS kind, 2.4e-7 * l.mean AS slack
FROM lasts AS l LEFT JOIN written AS w USING (run_id, variable_id);
