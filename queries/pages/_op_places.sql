-- title: The ops of a run, graph and eager, with each gradient at the line of its forward op
-- param: run RUN | The run.

SELECT o.op_id, o.op_type, o.op_name, o.is_gradient,
       if(o.forward_line IS NULL, o.file_path, o.forward_file_path) AS file_path,
       coalesce(o.forward_line, o.line) AS line,
       if(o.forward_line IS NULL, o.code, o.forward_code) AS code
FROM internal.op_links AS o
WHERE o.run_id = internal.run_named($run);
