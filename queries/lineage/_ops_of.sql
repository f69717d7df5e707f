-- title: The ops of a run, eager or in a graph, with each gradient at the line of its forward op
-- param: run RUN | The run.

SELECT o.op_id, o.kind, o.op_type, o.op_name, o.graph_id, g.function_name, o.is_gradient,
       if(o.forward_line IS NULL, o.file_path, o.forward_file_path) AS file_path,
       coalesce(o.forward_line, o.line) AS line,
       if(o.forward_line IS NULL, o.code, o.forward_code) AS code
FROM (FROM internal.op_links WHERE run_id = internal.run_named($run)) AS o
LEFT JOIN (FROM internal.graph_links WHERE run_id = internal.run_named($run)) AS g USING (graph_id);
