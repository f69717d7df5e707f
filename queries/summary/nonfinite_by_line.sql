-- title: Source lines that made non-finite tensors, in the order in which they first did
-- use: To see which of your lines the damage touches. A gradient counts at its forward line.
-- needs: has_nonfinite
-- like: nonfinite_by_op
-- column: op_types | The types of the ops that made them.

SELECT t.file_path, t.line, min(t.step) AS first_step, max(t.step) AS last_step,
       count(*) AS nonfinite_count, sum((t.nan_count > 0)::INTEGER)::BIGINT AS nan_tensor_count,
       list_sort(list(DISTINCT t.op_type)) AS op_types, any_value(t.code) AS code,
       arg_min(t.tensor_id, (t.wall_time, t.tensor_id)) AS first_tensor_id
FROM internal.placed_tensors($run) AS t
WHERE t.has_nonfinite
GROUP BY t.file_path, t.line
ORDER BY min(t.wall_time), first_tensor_id;
