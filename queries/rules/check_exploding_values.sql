-- title: Weights, layers or a loss that grow by one order of magnitude after another
-- use: A rule of `check`. The totals of metrics, moving statistics, masks that come and go, and
--   growth under a falling loss are spared.
-- needs: max_value
-- param: min_growth DOUBLE = 1000 | From its first size, or from 1 if that is more, to its last.

WITH ops AS MATERIALIZED (SELECT op_id, op_type, phase FROM internal.ops_of($run)),
-- What the forward pass writes is a statistic on its way to that of the data, such as a moving variance.
statistics AS (
    SELECT unnest(list(op_id)) AS op_id FROM internal.variable_links JOIN ops USING (op_id)
    WHERE run_id = internal.run_named($run)
    GROUP BY variable_id HAVING bool_or(access = 'write' AND phase = 'forward' AND NOT is_initial)
),
watched AS (
    SELECT op_id FROM ops ANTI JOIN statistics USING (op_id)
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
-- While the loss only falls, they are on their way to large targets.
WHERE NOT EXISTS (FROM internal.run_progress($run)
                  WHERE late_loss BETWEEN 0 AND first_loss AND peak_loss < 10 * first_loss)
QUALIFY row_number() OVER (PARTITION BY p.file_path, p.line ORDER BY p.step, tensor_id) = 1
ORDER BY p.step, tensor_id;
