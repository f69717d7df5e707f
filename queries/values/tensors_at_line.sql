-- title: The tensors made at a source line
-- use: In place of a print, which inside a tf.function shows only a symbolic tensor.
-- param: line INTEGER | The line, which must be the deepest of your own code on the op's stack.
-- param: file VARCHAR = NULL | The file's name, or the end of its path. Default: any of yours.
-- param: step BIGINT = NULL | Only this step.
-- param: gradients BOOLEAN = false | Also the gradients of the line's ops.

SELECT t.step, t.iteration, t.op_name, t.output_slot, t.dtype, t.shape, t.value, t.min_value,
       t.max_value, t.mean, t.has_nonfinite, t.nan_count,
       t.pos_inf_count + t.neg_inf_count AS inf_count, t.op_type, t.kind, t.is_gradient,
       t.file_path, t.tensor_id
FROM internal.tensors_of($run) AS t
WHERE ($step IS NULL OR t.step = $step)
  AND (t.line = $line AND internal.is_file(t.file_path, $file)
       OR $gradients AND t.forward_line = $line AND internal.is_file(t.forward_file_path, $file))
ORDER BY t.wall_time, t.tensor_id;
