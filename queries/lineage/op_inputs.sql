-- title: The ops that feed an op
-- use: To see what an op takes, also across calls, loops and branches. It needs no traces.
-- like: dataflow
-- param: line INTEGER = NULL | Only the op made at this line.
-- column: op_name | The op that takes the value.
-- column: line | Its line; for a gradient op, that of its forward op.
-- column: source_op_name | The op that gives the value.
-- column: source_op_type | That op's type.
-- column: source_file_path | That op's file.
-- column: source_line | That op's line.
-- column: source_code | The text of that line.

SELECT op_name, line, position, source_op_name, source_op_type, source_slot, source_file_path,
       source_line, source_code, kind, basis, op_id, source_op_id
FROM internal.op_edges($run)
WHERE internal.is_op(op_name, $op) AND ($line IS NULL OR line = $line) AND source_op_type IS NOT NULL
ORDER BY op_id, position, output_slot, source_op_id;
