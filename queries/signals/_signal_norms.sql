-- title: The norms of each weight of some runs, of its gradient, of its update, and of itself after that
-- column: name | The variable's own name, and which of that name it is in its layer.
-- column: slack | What float32 may lose of it.

WITH steps AS MATERIALIZED (
    SELECT run_id, split, layer_path, variable_id, step, max(wall_time) AS wall_time, any_value(variable) AS variable,
           max(weight_norm) AS weight, sum(gradient_norm) AS gradient, sum(update_norm) AS change, max(new_norm) AS after,
           max(gradient) OVER (PARTITION BY run_id, split, layer_path, step) AS largest
    FROM internal.updates($run_ids)
    GROUP BY run_id, split, layer_path, variable_id, step
), weights AS (
    SELECT run_id, layer_path, variable_id, arg_min(weight, (step, wall_time)) AS first_norm,
           lower(regexp_replace(coalesce(any_value(variable), ''), '^.*/|(_\d+)?(:\d+)?$', '', 'g')) AS stem,
           -- Terms that cancel, as for a bias before a normalisation, leave a gradient of rounding
           -- errors. Adam scales even that up to a full step, in a direction of no consequence.
           bool_and(gradient < 1e-4 * largest OR largest = 0) AND max(gradient) > 0 AS is_noise
    FROM steps GROUP BY run_id, layer_path, variable_id
), named AS (
    -- A layer makes its variables in one order. Others may be made in any.
    SELECT run_id, variable_id, is_noise,
           row_number() OVER (PARTITION BY run_id, layer_path, stem ORDER BY if(layer_path IS NULL, first_norm, 0), variable_id) AS number,
           stem || if(number > 1, ' ' || number, '') AS name
    FROM weights
)
SELECT run_id, split, layer_path, name, variable, variable_id,
       step, wall_time, is_noise, unnest(['weight', 'gradient', 'update', 'new_weight']) AS kind,
       unnest([weight, gradient, change, after]) AS mean, unnest([weight, largest, change, after]) AS magnitude,
       unnest([0, 0, 2.4e-7 * weight, 0]) AS slack
FROM steps JOIN named USING (run_id, variable_id);
