-- title: The two-operand elementwise ops that only ever give an [n, n] matrix
-- param: run RUN | The run.

-- Rank and size serve for the shape, so that FULL_HEALTH can be judged too.
WITH candidates AS (
    SELECT op_id, op_type FROM internal.rule_ops($run)
    WHERE NOT is_gradient AND op_type IN (
        'Add', 'AddV2', 'Sub', 'Mul', 'RealDiv', 'DivNoNan', 'MulNoNan', 'SquaredDifference', 'Xlogy',
        'Equal', 'NotEqual')
),
shapes AS (
    SELECT op_id, op_type, lane, rank, element_count, round(sqrt(element_count))::BIGINT AS n,
           min(tensor_id) AS tensor_id
    FROM internal.rule_tensors($run) JOIN candidates USING (op_id)
    WHERE rank IS NOT NULL AND element_count > 1
    GROUP BY op_id, op_type, lane, rank, element_count
)
SELECT op_id, op_type, arg_min(n, tensor_id) AS n, min(tensor_id) AS tensor_id
FROM shapes
GROUP BY op_id, op_type
HAVING bool_and(rank = 2 AND n * n = element_count);
