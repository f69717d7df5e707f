-- title: An output of a graph op, each time that it ran
-- column: op_id | The op, in graph_op_creations; NULL until its record arrives.
-- column: op_name | The op's name.
-- column: tf_tensor_id | TensorFlow's id of the symbolic tensor, which summaries hold.

SELECT t.run_id, t.tensor_id, t.wall_time, k.op_id, s.graph_id, s.op_name, s.output_slot,
       s.device_name, t.execution_id, t.step, t.iteration, s.tf_tensor_id,
       internal.mode_name(s.mode) AS mode, t.event_step,
       dtype, rank, shape, element_count, has_nonfinite, nan_count, pos_inf_count,
       neg_inf_count, neg_count, zero_count, pos_count, min_value, max_value, mean, variance,
       value, blob_id, projection
FROM internal.traces AS t
JOIN internal.sites AS s USING (run_id, site_id)
LEFT JOIN internal.site_links AS k USING (run_id, site_id);
