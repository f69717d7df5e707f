-- title: The two-operand elementwise ops that only ever give an [n, n] matrix
-- param: run RUN | The run.

-- Rank and size serve for the shape, so that FULL_HEALTH can be judged too.
WITH candidates AS (
    SELECT op_id, op_type FROM internal.ops_of($run)
    WHERE NOT is_gradient AND internal.is_broadcasting_op(op_type)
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
