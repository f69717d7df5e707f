-- title: The Python stack that made an op, with its source text
-- use: To find the code behind an op that an error message names, also one that never ran.
-- like: tensor_stack
-- param: libraries BOOLEAN = false | Also the frames of TensorFlow and other libraries.
-- column: op_id | The op. Several may go by one name.
-- column: op_name | Its full name.

SELECT o.op_id, o.op_name, s.depth, s.file_path, s.line, s.func, s.code, s.is_user_code
FROM internal.op_links AS o
LEFT JOIN internal.stack_lines($run, $libraries) AS s USING (stack_id)
WHERE o.run_id = internal.run_named($run) AND internal.is_op(o.op_name, $op)
ORDER BY o.op_id, s.depth;
