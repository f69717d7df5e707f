-- title: A ReLU whose units go to zero and stay there
-- use: A rule of `check`. The ReLU of a hinge loss or a penalty is meant to be zero, and is spared.
-- needs: zero_count
-- param: min_share DOUBLE = 0.99 | The share of its elements that must be zero.
-- param: min_steps INTEGER = 3 | For how many steps, up to its last.

WITH edges AS MATERIALIZED (FROM internal.rule_edges($run)),
layer_outputs AS (
    SELECT op_id FROM edges
    WHERE internal.is_layer_op(op_type) OR internal.is_shift_op(op_type)
       OR internal.is_addition_op(op_type) AND internal.is_read_op(source_type)
),
activations AS (
    SELECT op_id FROM edges
    WHERE (internal.is_relu_op(op_type) OR op_type = 'Maximum') AND NOT is_gradient
      AND (op_id IN (FROM internal.rule_hidden_ops($run))
           OR op_type <> 'Maximum' AND source_op_id IN (FROM layer_outputs))
),
steps AS (
    SELECT op_id, lane, step, min(tensor_id) AS tensor_id, sum(element_count) AS element_count,
           sum(zero_count) / sum(element_count) AS share,
           max(if(share < $min_share, step, -1)) OVER (PARTITION BY op_id, lane) AS last_alive
    FROM internal.rule_tensors($run) SEMI JOIN activations USING (op_id)
    WHERE element_count > 0 AND zero_count IS NOT NULL
    GROUP BY op_id, lane, step
),
dead AS (
    SELECT arg_min(tensor_id, step) FILTER (step > last_alive) AS tensor_id,
           count(*) FILTER (step > last_alive) AS step_count,
           min(share) FILTER (step > last_alive) AS least_share, any_value(last_alive) < 0 AS from_start
    FROM steps
    GROUP BY op_id, lane
    -- A few elements, or an op that has often been zero and come back, may be zero by chance.
    HAVING step_count >= $min_steps AND sum(element_count) FILTER (step > last_alive) >= 16
       AND step_count > count(*) FILTER (step <= last_alive AND share >= $min_share)
)
SELECT p.*, 'warning' AS severity,
       format('{} of its units are zero in each of its last {:,} steps, so no gradient passes. {}',
              if(d.least_share = 1, 'All', format('{:.1f}%', floor(1000 * d.least_share) / 10)),
              d.step_count,
              if(d.from_start, 'Check the initial weights and bias before it, and the scale of the input.',
                 'Look at the update just before this step: lower the learning rate, clip the '
                 || 'gradients, or use a leaky ReLU.')) AS message
FROM dead AS d JOIN internal.rule_places($run) AS p USING (tensor_id)
QUALIFY row_number() OVER (PARTITION BY p.op_name, p.file_path, p.line ORDER BY p.step, tensor_id) = 1
ORDER BY p.step, tensor_id;
