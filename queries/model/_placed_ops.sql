-- title: Every op, eager or in a graph, at its place. A gradient has that of its forward op

SELECT run_id, op_id, kind, op_type, op_name, graph_id, function_name, is_gradient,
       if(forward_line IS NULL, file_path, forward_file_path) AS file_path,
       coalesce(forward_line, line) AS line,
       if(forward_line IS NULL, code, forward_code) AS code, layer, layer_path, layer_class, phase
FROM internal.op_links;
