-- title: For each run, the totals of the tensors of the ops asked for. NULL asks for any
-- param: tag VARCHAR | KEY or KEY=VALUE.
-- param: op VARCHAR | An op's name, or the type of an eager op.
-- param: file VARCHAR | The end of a file's path.
-- param: line INTEGER | A line's number.
-- param: text VARCHAR | A part of a line's text.

WITH ops AS MATERIALIZED (
    FROM internal.placed_ops AS o
    WHERE internal.is_op(o.op_name, $op) AND internal.is_file(o.file_path, $file)
        AND ($line IS NULL OR o.line = $line) AND ($text IS NULL OR contains(o.code, $text::VARCHAR))
)
SELECT r.run, o.op_type, o.op_name, o.file_path, o.line, o.code, o.is_gradient,
       count(*) AS tensor_count, sum(t.has_nonfinite::INTEGER)::BIGINT AS nonfinite_count,
       min(if(t.has_nonfinite, t.step, NULL)) AS first_nonfinite_step,
       min(t.min_value) AS min_value, max(t.max_value) AS max_value,
       max_by(t.value, t.tensor_id) AS last_value
FROM internal.op_tensors AS t JOIN ops AS o USING (run_id, op_id)
JOIN internal.tagged_runs($tag) AS r USING (run_id)
GROUP BY r.number, r.run, o.op_type, o.op_name, o.file_path, o.line, o.code, o.is_gradient
ORDER BY r.number, min(op_id);
