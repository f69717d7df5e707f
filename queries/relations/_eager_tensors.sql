-- title: The outputs of executions, with the columns of `tensors` but for the run's name

SELECT o.run_id, o.tensor_id, 'eager' AS kind, e.wall_time, e.step, e.iteration, e.step_source,
       o.execution_id, e.function_name, e.op_id, e.op_type, e.op_type AS op_name,
       o.position AS output_slot, e.graph_id, d.device_name, e.stack_id, e.file_path, e.line,
       e.code, e.is_gradient, e.forward_file_path, e.forward_line, e.forward_code,
       dtype, rank, shape, element_count, has_nonfinite, nan_count, pos_inf_count,
       neg_inf_count, neg_count, zero_count, pos_count, min_value, max_value, mean, variance,
       value, blob_id, projection, e.layer, e.layer_path, e.layer_class, e.phase
FROM internal.outputs AS o
JOIN main.executions AS e USING (run_id, execution_id)
LEFT JOIN internal.device_names AS d
    ON d.run_id = o.run_id AND d.device_id = o.device_id
    AND d.set_id = internal.set_of(o.execution_id);
