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

SELECT o.op_name, o.line, e.position, s.op_name AS source_op_name, s.op_type AS source_op_type,
       e.source_slot, s.file_path AS source_file_path, s.line AS source_line,
       s.code AS source_code, e.kind, e.basis, e.op_id, e.source_op_id
FROM main.dataflow AS e
JOIN internal.ops_of($run) AS o USING (op_id)
JOIN internal.ops_of($run) AS s ON s.op_id = e.source_op_id
WHERE e.run_id = internal.run_named($run)
  AND internal.is_op(o.op_name, $op) AND ($line IS NULL OR o.line = $line)
ORDER BY e.op_id, e.position, e.output_slot, e.source_op_id;
