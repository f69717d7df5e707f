-- title: An op that was added to a graph
-- like: internal.ops
-- column: op_id | The op.
-- column: device_name | The device asked for, which TensorFlow leaves out.
-- column: forward_op_id | The op that a gradient op differentiates.

SELECT o.run_id, o.op_id, o.graph_id, o.graph_name, o.op_name, o.op_type, o.device_name,
       o.input_names, o.num_outputs, o.output_tensor_ids, o.stack_id, k.file_path, k.line, k.code,
       k.is_gradient, k.forward_op_id, k.forward_file_path, k.forward_line, k.forward_code,
       o.wall_time, o.event_step, k.layer, k.layer_path, k.layer_class, k.phase
FROM internal.ops AS o
LEFT JOIN internal.op_links AS k USING (run_id, op_id);
