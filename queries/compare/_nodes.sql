-- title: The nodes of some runs, each with the name and place of its first op
-- param: run_ids INTEGER[] | The runs.

SELECT n.*, o.op_id, o.op_type, o.op_name, o.is_gradient, o.graph_id,
       if(o.forward_line IS NULL, o.file_path, o.forward_file_path) AS file_path,
       coalesce(o.forward_line, o.line) AS line,
       if(o.forward_line IS NULL, o.code, o.forward_code) AS code
FROM internal.node_links AS n
JOIN internal.op_links AS o ON o.run_id = n.run_id AND o.op_id = n.op_ids[1]
WHERE n.run_id IN (SELECT unnest($run_ids));
