-- title: Non-finite tensors in each step that has any
-- use: To tell a mask, which is there in every step, from damage that begins and spreads.
-- needs: has_nonfinite
-- column: first_op_name | The op of the step's earliest such tensor, which may be harmless.
-- column: first_tensor_id | That tensor.

SELECT t.function_name, t.step, count(*) FILTER (t.has_nonfinite) AS nonfinite_count,
       sum((t.nan_count > 0)::INTEGER)::BIGINT AS nan_tensor_count, count(*) AS checked_count,
       arg_min_null(t.op_name, (t.wall_time, t.tensor_id)) FILTER (t.has_nonfinite) AS first_op_name,
       arg_min(t.tensor_id, (t.wall_time, t.tensor_id)) FILTER (t.has_nonfinite) AS first_tensor_id
FROM internal.tensors_of($run) AS t
WHERE t.has_nonfinite IS NOT NULL
GROUP BY t.function_name, t.step
HAVING nonfinite_count > 0
ORDER BY min(t.wall_time), t.step;
