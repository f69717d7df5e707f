-- title: The tensors of graphs, with the columns of `tensors` but for the run's name

SELECT t.run_id, t.tensor_id, 'graph' AS kind, t.wall_time, t.step, t.iteration, c.step_source,
       t.execution_id, c.function_name, s.op_id, s.op_type, s.op_name, s.output_slot, s.graph_id,
       s.device_name, s.stack_id, s.file_path, s.line, s.code, s.is_gradient, s.forward_file_path,
       s.forward_line, s.forward_code,
       dtype, rank, shape, element_count, has_nonfinite, nan_count, pos_inf_count,
       neg_inf_count, neg_count, zero_count, pos_count, min_value, max_value, mean, variance,
       value, blob_id, projection, s.layer, s.layer_path, s.layer_class, s.phase
FROM internal.traces AS t
LEFT JOIN internal.site_links AS s USING (run_id, site_id)
LEFT JOIN internal.counter_links AS c USING (run_id, counter_id);
