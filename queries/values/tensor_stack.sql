-- title: The Python stack that made a tensor, with its source text
-- use: To see through which calls the program came to the op.
-- like: stack_frames
-- param: libraries BOOLEAN = false | Also the frames of TensorFlow and other libraries.
-- column: depth | 0 for the outermost frame.

SELECT s.depth, s.file_path, s.line, s.func, s.code, s.is_user_code
FROM internal.tensors_of($run) AS t
JOIN internal.stack_lines($run, $libraries) AS s USING (stack_id)
WHERE t.tensor_id = $tensor_id
ORDER BY s.depth;
