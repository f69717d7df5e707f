-- title: The tensors that go into the models of some runs and their losses, and those that their layers return
-- column: owner_path | The layer by which it is paired. Empty for an input, or for what Keras predicts or
--   evaluates: those are compared whatever the model.
-- column: turn | Which of the signal's in its step, as a shared layer has several.

WITH links AS MATERIALIZED (
    SELECT *, if(kind = 'input' OR split IN ('evaluate', 'predict') AND NOT contains(layer_path, '/'), '', layer_path) AS owner_path,
           max(position + 1) OVER (PARTITION BY run_id, kind, split, layer_path) AS output_count
    FROM internal.signal_links JOIN internal.listed($run_ids) USING (run_id) WHERE split <> 'build'
),
traced AS (
    SELECT k.*, t.* EXCLUDE (run_id)
    FROM links AS k JOIN internal.site_links AS s USING (run_id, op_id, output_slot)
    JOIN internal.traces AS t USING (run_id, site_id)
    UNION ALL BY NAME
    SELECT k.*, x.counter_id, x.step, x.iteration, e.wall_time, t.* EXCLUDE (run_id, position)
    FROM links AS k JOIN internal.execution_links AS x USING (run_id, op_id)
    JOIN internal.executions AS e USING (run_id, execution_id)
    JOIN internal.outputs AS t ON (t.run_id, t.execution_id, t.position) = (x.run_id, x.execution_id, k.output_slot)
),
tensors AS (
    -- A step of training ends with its update.
    SELECT t.* REPLACE (if(t.split = 'train', coalesce(u.split, 'train'), t.split) AS split)
    FROM traced AS t ASOF LEFT JOIN (SELECT DISTINCT run_id, wall_time, split FROM internal.updates($run_ids)) AS u
        ON u.run_id = t.run_id AND u.wall_time >= t.wall_time
)
SELECT run_id, kind, split, layer_path, owner_path, position::VARCHAR AS name, step,
       row_number() OVER (PARTITION BY run_id, kind, split, owner_path, position, step ORDER BY tensor_id) AS turn,
       wall_time, op_id, tensor_id, counter_id, iteration, output_count,
       dtype, shape, element_count, nan_count + pos_inf_count + neg_inf_count AS nonfinite_count,
       min_value, max_value, mean, sqrt(abs(variance)) AS spread, projection,
       greatest(abs(min_value), abs(max_value)) AS magnitude
FROM tensors AS t
-- Where a watched run's traces begin again within a step, its turns cannot be counted.
ANTI JOIN internal.resumptions($run_ids) AS r ON r.run_id = t.run_id AND r.step = t.step AND t.wall_time >= r.wall_time
WHERE mean IS NOT NULL OR nan_count IS NOT NULL;
