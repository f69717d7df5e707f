-- title: The ops that take an op's outputs
-- use: To see where a value goes, also into calls, loops and branches. It needs no traces.
-- like: op_inputs
-- param: line INTEGER = NULL | Only the op made at this line.
-- column: op_type | The type of the op that takes the value.
-- column: file_path | Its file.
-- column: code | The text of its line.

SELECT s.op_name AS source_op_name, s.line AS source_line, e.source_slot, o.op_name, o.op_type,
       e.position, o.file_path, o.line, o.code, e.kind, e.basis, e.source_op_id, e.op_id
FROM main.dataflow AS e
JOIN internal.ops_of($run) AS o USING (op_id)
JOIN internal.ops_of($run) AS s ON s.op_id = e.source_op_id
WHERE e.run_id = internal.run_named($run)
  AND internal.is_op(s.op_name, $op) AND ($line IS NULL OR s.line = $line)
ORDER BY e.source_op_id, e.source_slot, e.op_id, e.position;
