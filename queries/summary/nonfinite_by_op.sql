-- title: Ops that made non-finite tensors, in the order in which they first did
-- use: To follow the spread. The first may be a harmless mask: explain names the cause.
-- needs: has_nonfinite
-- param: top INTEGER = 50 | Most rows to return.
-- column: first_step | The first step with such a tensor.
-- column: last_step | The last.
-- column: file_path | The user's file that made the op; for a gradient, its forward op.
-- column: first_tensor_id | The earliest such tensor.

SELECT t.op_name, t.op_type, min(t.step) AS first_step, max(t.step) AS last_step,
       count(*) AS nonfinite_count, sum((t.nan_count > 0)::INTEGER)::BIGINT AS nan_tensor_count,
       t.file_path, t.line, t.is_gradient, t.function_name, t.op_id,
       arg_min(t.tensor_id, (t.wall_time, t.tensor_id)) AS first_tensor_id
FROM internal.placed_tensors($run) AS t
WHERE t.has_nonfinite
GROUP BY ALL
ORDER BY min(t.wall_time), first_tensor_id
LIMIT $top;
