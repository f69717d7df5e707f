-- title: The ops that take an op's outputs
-- use: To see where a value goes, also into calls, loops and branches. It needs no traces.
-- like: op_inputs
-- param: line INTEGER = NULL | Only the op made at this line.
-- column: op_type | The type of the op that takes the value.
-- column: file_path | Its file.
-- column: code | The text of its line.

SELECT source_op_name, source_line, source_slot, op_name, op_type, position, file_path, line, code,
       kind, basis, source_op_id, op_id
FROM internal.op_edges($run)
WHERE internal.is_op(source_op_name, $op) AND ($line IS NULL OR source_line = $line)
ORDER BY source_op_id, source_slot, op_id, position;
