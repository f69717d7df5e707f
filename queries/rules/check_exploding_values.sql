-- title: Weights, layers or a loss that grow by one order of magnitude after another
-- use: A rule of `check`. The totals of metrics, and masks that come and go, are spared.
-- needs: max_value
-- param: min_growth DOUBLE = 1000 | From its first size, or from 1 if that is more, to its last.

WITH watched AS (
    SELECT op_id FROM internal.ops_of($run)
    WHERE internal.is_layer_op(op_type) AND phase IS DISTINCT FROM 'metric'
       OR (op_type = 'ReadVariableOp' OR internal.is_total_op(op_type)) AND phase IN ('forward', 'loss')
),
steps AS (
    SELECT op_id, lane, step, arg_max(tensor_id, magnitude) AS tensor_id, max(magnitude) AS size,
           greatest(first(size) OVER (PARTITION BY op_id, lane ORDER BY step), 1) AS start
    FROM internal.rule_tensors($run) SEMI JOIN watched USING (op_id)
    WHERE magnitude > 0
    GROUP BY op_id, lane, step
),
grown AS (
    SELECT arg_min(tensor_id, step) FILTER (size >= 10 * start) AS tensor_id,
           arg_min(size, step) AS first_size, arg_max(size, step) AS last_size, max(step) AS last_step
    FROM steps
    GROUP BY op_id, lane, start
    HAVING last_size >= $min_growth * start
       -- A mask or an outlier comes in one leap.
       AND count(DISTINCT floor(log10(size / start))) FILTER (size >= 10 * start) >= 2
)
SELECT p.*, 'warning' AS severity,
       format('Its largest value grows from {:.3g} to {:.3g} by step {}, and is headed for an '
              || 'overflow. Lower the learning rate, clip the gradients, or normalise the input.',
              g.first_size, g.last_size, g.last_step) AS message
FROM grown AS g JOIN internal.rule_places($run) AS p USING (tensor_id)
QUALIFY row_number() OVER (PARTITION BY p.file_path, p.line ORDER BY p.step, tensor_id) = 1
ORDER BY p.step, tensor_id;
