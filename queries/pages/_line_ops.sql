-- title: The rows of `source_ops`, each with the function in which the op ran

WITH made AS (
    SELECT t.op_id, count(*) AS tensor_count, count(t.has_nonfinite) AS checked_count,
           count(*) FILTER (t.has_nonfinite) AS nonfinite_count,
           sum((t.nan_count > 0)::INTEGER)::BIGINT AS nan_tensor_count,
           min(t.step) FILTER (t.has_nonfinite) AS first_nonfinite_step,
           coalesce(min(t.tensor_id) FILTER (t.has_nonfinite), min(t.tensor_id)) AS tensor_id,
           min(t.function_name) AS function_name
    FROM internal.tensors_of($run) AS t
    GROUP BY t.op_id
)
SELECT o.file_path, o.line, o.op_id, o.op_name, o.op_type, o.is_gradient,
       coalesce(m.tensor_count, 0) AS tensor_count, coalesce(m.checked_count, 0) AS checked_count,
       coalesce(m.nonfinite_count, 0) AS nonfinite_count, m.nan_tensor_count,
       m.first_nonfinite_step, m.tensor_id, coalesce(m.function_name, o.function_name) AS function_name
FROM internal.ops_of($run) AS o
LEFT JOIN made AS m USING (op_id)
WHERE o.line IS NOT NULL
ORDER BY o.file_path, o.line, o.is_gradient, o.op_id;
