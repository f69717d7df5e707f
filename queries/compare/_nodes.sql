-- title: The nodes of some runs, each with the name and place of its first op

SELECT n.*, o.op_id, o.op_type, o.op_name, o.is_gradient, o.graph_id,
       o.file_path, o.line, o.code
FROM internal.node_links AS n
JOIN internal.placed_ops AS o ON o.run_id = n.run_id AND o.op_id = n.op_ids[1]
WHERE n.run_id IN (SELECT unnest($run_ids));
