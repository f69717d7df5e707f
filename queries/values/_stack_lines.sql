-- title: The frames of a run's stacks with their text. A lost frame keeps its place, as NULLs
-- param: libraries BOOLEAN | Also the frames of library code.

SELECT DISTINCT s.stack_id, s.depth, f.file_path, f.line, f.func, f.code, f.is_user_code
FROM main.stacks AS s
LEFT JOIN main.stack_frames AS f USING (run_id, frame_id)
WHERE s.run_id = internal.run_named($run)
-- A stack without any user code is shown whole, rather than not at all.
QUALIFY $libraries OR f.is_user_code IS NOT false
    OR bool_or(f.is_user_code) OVER (PARTITION BY s.stack_id) IS NOT true;
