-- title: The ops that an op waits for, though it takes no value of theirs
-- use: To see in which order a graph reads and writes its variables. Only `tfdbg-sql record` notes it.
-- param: line INTEGER = NULL | Only the op made at this line.
-- column: op_name | The op that waits.
-- column: source_op_name | The op that must run first.
-- column: source_op_type | That op's type; NULL for a nested call.
-- column: source_line | That op's line.
-- column: source_op_id | That op; NULL for a nested call.
-- column: basis | recorded.

SELECT DISTINCT o.op_name, o.op_type, o.file_path, o.line, w.source_op_name,
       s.op_type AS source_op_type, s.line AS source_line, 'recorded' AS basis,
       o.op_id, s.op_id AS source_op_id
FROM (SELECT op_id, graph_id, unnest(waits_for) AS source_op_name FROM internal.op_notes($run)) AS w
JOIN internal.ops_of($run) AS o USING (op_id)
LEFT JOIN internal.ops_of($run) AS s ON s.graph_id = w.graph_id AND s.op_name = w.source_op_name
WHERE internal.is_op(o.op_name, $op) AND ($line IS NULL OR o.line = $line)
ORDER BY o.op_id, source_op_id;
