-- title: A frame of a Python stack
-- like: source_files
-- column: frame_id | TensorFlow's id of the frame.
-- column: file_path | The frame's file; NULL if that record is lost.
-- column: line | Line number, from 1.
-- column: func | Name of the Python function.
-- column: code | The text of the line, without its indent.
-- column: col | Column number, which TensorFlow leaves out.
-- column: file_index | Number of the source file, as the writing thread counted.

SELECT f.run_id, f.frame_id, k.file_path, f.line, f.func, coalesce(f.code, k.code) AS code,
       k.is_user_code, f.col, f.file_index, f.wall_time, f.event_step
FROM internal.frames AS f
LEFT JOIN internal.frame_links AS k USING (run_id, event_id);
