-- title: A sigmoid or tanh that is stuck at its limits
-- use: A rule of `check`. An output that saturates as the model grows confident is spared.
-- needs: max_value
-- param: max_slope DOUBLE = 0.03 | Its mean slope, as a share of its steepest, must be below this.
-- param: min_steps INTEGER = 3 | For how many steps, up to its last.

WITH activations AS (
    SELECT op_id, op_type FROM internal.ops_of($run)
    WHERE internal.is_saturating_op(op_type) AND NOT is_gradient
),
-- The slope is 1 - y² for tanh and y - y² for the sigmoid, so the mean and variance give its mean.
steps AS (
    SELECT op_id, lane, step, min(tensor_id) AS tensor_id,
           avg(if(op_type = 'Tanh', 1 - rms * rms, 4 * (mean - rms * rms))) AS slope,
           max(if(slope >= $max_slope, step, -1)) OVER (PARTITION BY op_id, lane) AS last_free
    FROM internal.rule_tensors($run) JOIN activations USING (op_id)
    WHERE rms IS NOT NULL AND element_count > 1
    GROUP BY op_id, lane, step
),
stuck AS (
    SELECT arg_min(tensor_id, step) AS tensor_id, count(*) AS step_count, avg(slope) AS slope,
           any_value(last_free) < 0 AS from_start
    FROM steps
    WHERE step > last_free
    GROUP BY op_id, lane
    HAVING step_count >= $min_steps AND (
        op_id IN (FROM internal.rule_hidden_ops($run))
        -- A trained model is confident from its first batch of validation or prediction.
        OR from_start AND op_id IN (SELECT source_op_id FROM internal.rule_edges($run) WHERE is_gradient))
)
SELECT p.*, 'warning' AS severity,
       format('Its outputs sit at their limits in each of its last {:,} steps: the mean slope is '
              || '{:.2g}% of the steepest, so little gradient passes. {}',
              s.step_count, 100 * greatest(s.slope, 0),
              if(s.from_start, 'Normalise its input, or start from smaller weights.',
                 'Lower the learning rate, or normalise before it.')) AS message
FROM stuck AS s JOIN internal.rule_places($run) AS p USING (tensor_id)
QUALIFY row_number() OVER (PARTITION BY p.op_name, p.file_path, p.line ORDER BY p.step, tensor_id) = 1
ORDER BY p.step, tensor_id;
