-- title: Lines with ops that the baseline does not have
-- use: A rule of `check --baseline`. Moved and renamed ops are not new.

-- Gradients and constants come with the ops that need them.
SELECT op_type, arg_min(op_name, op_id) AS op_name, file_path, line, any_value(code) AS code,
       'warning' AS severity,
       format('{} no match in {}. If the change is meant, record a new baseline.',
              if(count(*) = 1, 'This op has', format('{:,} such ops here have', count(*))), $baseline) AS message
FROM (
    FROM internal.own_changes($baseline, $run)
    WHERE change = 'added'
    QUALIFY dense_rank() OVER (ORDER BY is_gradient IS true, internal.is_constant_op(op_type)) = 1
)
GROUP BY file_path, line, op_type
ORDER BY min(op_id);
