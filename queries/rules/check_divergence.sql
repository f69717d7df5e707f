-- title: A run that does not compute what its baseline did
-- use: A rule of `check --baseline`: the verdict of `diff`. Seed both runs alike.

SELECT op_type, op_name, step, iteration, device_name, file_path, line, code, tensor_id,
       CASE verdict WHEN 'different' THEN 'error' WHEN 'incomparable' THEN 'warning' ELSE 'info' END AS severity,
       CASE verdict
           WHEN 'different' THEN format(
               'The run first differs from {} here{}. `tfdbg-sql diff` shows by how much, and what '
               || 'changed; if that is meant, record a new baseline.',
               baseline, if(difference = 'op', '', ', in its ' || replace(difference, 'nonfinite', 'non-finite elements')))
           WHEN 'incomparable' THEN format(
               'Too little of the run can be compared with {}. Record both with `tfdbg-sql record`.', baseline)
           ELSE format(
               'The run agrees with {} in its {}, which would not show a small change of values. '
               || 'Record both with `tfdbg-sql record`.', baseline, compared_by)
       END AS message
FROM main.first_divergence($baseline, $run, p_rtol := $rtol, p_atol := $atol)
WHERE verdict <> 'identical' OR compared_by NOT IN ('values', 'statistics');
