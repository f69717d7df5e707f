-- title: One op's outputs over the steps
-- use: To see when a loss, an activation or a gradient began to go wrong.
-- param: op VARCHAR | The op's name, with or without its scopes. An eager op goes by its type, and
--   the results of a call by the function's name.
-- param: line INTEGER = NULL | Only the op made at this line.
-- param: file VARCHAR = NULL | Only the op made in this file.

SELECT t.step, t.iteration, t.op_name, t.output_slot, t.value, t.min_value, t.max_value, t.mean,
       t.has_nonfinite, t.nan_count, t.pos_inf_count + t.neg_inf_count AS inf_count, t.zero_count,
       t.element_count, t.function_name, t.file_path, t.line, t.device_name, t.tensor_id
FROM internal.tensors_of($run) AS t
WHERE internal.is_op(t.op_name, $op) AND internal.is_file(t.file_path, $file)
  AND ($line IS NULL OR t.line = $line)
ORDER BY t.function_name, t.file_path, t.line, t.op_name, t.output_slot, t.device_name, t.step,
         t.iteration, t.tensor_id;
