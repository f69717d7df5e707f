-- title: The tensors of one run, each at the place of its op

SELECT t.* REPLACE (o.file_path AS file_path, o.line AS line, o.code AS code)
FROM internal.tensors_of($run) AS t LEFT JOIN internal.ops_of($run) AS o ON o.op_id = t.op_id;
