-- title: The tensors traced during one call of a function, in the order in which they ran
-- use: To read one step from its start to its end.
-- param: execution_id BIGINT | The call, from function_calls.

SELECT t.op_name, t.output_slot, t.iteration, t.op_type, t.dtype, t.shape, t.value, t.min_value,
       t.max_value, t.has_nonfinite, t.nan_count, t.pos_inf_count + t.neg_inf_count AS inf_count,
       t.file_path, t.line, t.tensor_id
FROM internal.tensors_of($run) AS t
WHERE t.kind = 'graph' AND t.execution_id = $execution_id
ORDER BY t.wall_time, t.tensor_id;
