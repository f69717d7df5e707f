-- title: An eager op, or a call of a function from Python
-- column: execution_id | The execution.
-- column: op_type | The op's type, or the function's compiled name.
-- column: graph_id | The graph of the function called.
-- column: function_name | The function called; NULL for an eager op.
-- column: op_id | The first execution of this type from this stack.
-- column: num_outputs | Number of outputs.

SELECT e.run_id, e.execution_id, e.wall_time, e.op_type, e.graph_id, c.function_name, k.step,
       k.iteration, c.step_source, k.op_id, e.stack_id, o.file_path, o.line, o.code, o.is_gradient,
       o.forward_file_path, o.forward_line, o.forward_code, e.num_outputs,
       internal.mode_name(e.mode) AS mode, e.event_step, o.layer, o.layer_path, o.layer_class,
       o.phase
FROM internal.executions AS e
LEFT JOIN internal.execution_links AS k USING (run_id, execution_id)
LEFT JOIN internal.op_links AS o USING (run_id, op_id)
LEFT JOIN internal.counter_links AS c USING (run_id, counter_id);
