-- title: The ops of each source line, with the health of what they made
-- use: To read a file with its ops in the margin.
-- like: heat_map
-- param: file VARCHAR = NULL | Only this file: its path, or the last parts of it.
-- column: tensor_count | The op's recorded tensors. An op without any may still have run.
-- column: tensor_id | The first non-finite one, or else the first.

SELECT * EXCLUDE (function_name) FROM internal.line_ops($run)
WHERE internal.is_file(file_path, $file)
ORDER BY file_path, line, is_gradient, op_id;
