-- title: The dataflow of a run, with the op at either end

WITH ops AS MATERIALIZED (FROM internal.ops_of($run))
SELECT d.*, o.op_name, o.op_type, o.file_path, o.line, o.code, o.is_gradient,
       s.op_name AS source_op_name, s.op_type AS source_op_type, s.file_path AS source_file_path,
       s.line AS source_line, s.code AS source_code, s.is_gradient AS source_is_gradient
FROM main.dataflow AS d LEFT JOIN ops AS o USING (op_id) LEFT JOIN ops AS s ON s.op_id = d.source_op_id
WHERE d.run_id = internal.run_named($run);
