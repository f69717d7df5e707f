-- title: A NaN or an infinity that does harm
-- use: A rule of `check`: the verdict of `explain`. Masks and guarded divisions are spared.
-- needs: has_nonfinite
-- like: check_dead_units
-- param: run RUN | The run to judge.

SELECT op_type, op_name, step, iteration, device_name, file_path, line, code, tensor_id,
       if(verdict = 'unknown', 'info', 'error') AS severity,
       concat_ws(' ', reason, harm, advice,
                 if(verdict = 'unknown', NULL, '`tfdbg-sql explain` shows the inputs and the path.')) AS message
FROM main.origins
WHERE run_id = internal.run_named($run) AND verdict <> 'clean';
