-- title: The nodes of some runs, each with the name and place of its first op

SELECT n.*, o.op_id, o.op_type, o.op_name, o.is_gradient, o.graph_id,
       o.file_path, o.line, o.code, o.phase
FROM internal.node_rows($run_ids) AS n
JOIN (FROM internal.placed_ops JOIN internal.listed($run_ids) USING (run_id)) AS o
    ON o.run_id = n.run_id AND o.op_id = n.op_ids[1];
