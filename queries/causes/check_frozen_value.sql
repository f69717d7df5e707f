-- title: A Python value that a traced function has fixed, and that has changed since
-- use: A rule of `check`, placed where the function reads it. The toggled `trainable` of a GAN is spared.
-- needs: max_value

WITH changes AS (
    SELECT r.name, try_cast(r.details ->> 'step' AS BIGINT) AS step, r.details ->> 'was' AS was, r.details ->> 'now' AS now,
           ends_with(r.name, '.trainable') AS is_flag, p.file_path, p.line, p.code, r.part_id
    FROM internal.roles($run) AS r JOIN internal.part_links AS p USING (part_id)
    WHERE r.role = 'frozen' AND p.run_id = internal.run_named($run)
      AND NOT (is_flag AND EXISTS (FROM internal.run_progress($run) WHERE is_adversarial))
    QUALIFY row_number() OVER (PARTITION BY if(is_flag, '', r.name) ORDER BY r.part_id) = 1
)
SELECT step, file_path, line, code, 'warning' AS severity,
       CASE WHEN was IS NULL
                THEN format('`{}` draws its numbers once, when the function is traced, and every call has the same. '
                            || 'Use tf.random, or pass them in.', name)
            WHEN was = 'a variable'
                THEN format('`{}` was a variable when the function was traced, and has been replaced by {}, which the '
                            || 'function does not see. Use assign.', name, now)
            ELSE format('`{}` was {} when the function was traced, and is {} by step {:,}, but the function still has the old value. {}',
                        name, was, if(was = now, 'another', now), step,
                        if(is_flag, 'Compile the model again after the change.',
                           'Keep it in a tf.Variable and assign to that, or pass it in as a tensor.'))
       END AS message,
       list_concat(internal.suspicions(), ['data_order', 'cut_gradient']) AS explains
FROM changes
UNION ALL BY NAME FROM internal.unnoted_tape($run)
ORDER BY step, line;
