-- title: A NaN or an infinity that does harm
-- use: A rule of `check`: the verdict of `explain`. Masks and guarded divisions are spared.
-- needs: has_nonfinite

WITH signs AS (
    SELECT EXISTS (FROM internal.traces WHERE run_id = internal.run_named($run) AND has_nonfinite)
        OR EXISTS (FROM internal.outputs WHERE run_id = internal.run_named($run) AND has_nonfinite)
        OR EXISTS (FROM internal.recorder_notes($run) WHERE key = 'stopped_at_harm') AS is_suspect
)
SELECT op_type, op_name, step, iteration, device_name, file_path, line, code, tensor_id,
       CASE WHEN verdict <> 'unknown' THEN 'error' WHEN is_suspect THEN 'warning' ELSE 'info' END
           AS severity,
       CASE severity
           WHEN 'error' THEN concat_ws(
               ' ', reason, harm, advice, '`tfdbg-sql explain` shows the inputs and the path.')
           WHEN 'warning' THEN concat_ws(
               ' ', 'The run made a NaN or an infinity that may have done harm.', reason, advice)
           ELSE concat_ws(' ', 'Not judged.', reason, advice)
       END AS message,
       layer, layer_path, layer_class, phase, epoch
FROM main.origins, signs
WHERE run_id = internal.run_named($run) AND verdict NOT IN ('clean', 'raised');
