-- title: The calls of functions from Python, with a count of their traces
-- use: To pick a call for call_traces. A change of graph_id from call to call is a retrace.
-- like: executions
-- param: function VARCHAR = NULL | The function's name. Default: all.
-- column: trace_count | Its traces in the dump; none if the circular buffer dropped them.
-- column: nonfinite_count | Those of them that hold a NaN or an infinity.

SELECT e.function_name, e.step, e.trace_count, e.nonfinite_count, e.file_path, e.line, e.execution_id,
       e.graph_id
FROM internal.calls($run) AS e
WHERE e.function_name = $function OR internal.is_op(e.op_type, $function)
ORDER BY e.wall_time, e.execution_id;
