-- title: A run that does not compute what its baseline did
-- use: A rule of `check --baseline`: the verdict of `diff`. Seed both runs alike, or give repeats.

WITH ids AS MATERIALIZED (SELECT internal.run_named($baseline) AS b, internal.run_named($run) AS c),
found AS MATERIALIZED (
    FROM internal.divergences((SELECT b FROM ids), (SELECT [c] FROM ids), p_rtol := $rtol, p_atol := $atol)
),
settings AS MATERIALIZED (FROM main.setting_changes($baseline, $run)),
sides AS (
    SELECT coalesce(format('{:.7g}', f.baseline_value), internal.tensor_words($baseline, (SELECT baseline_tensor_id FROM found))) AS before,
           coalesce(format('{:.7g}', f.value), internal.tensor_words($run, (SELECT tensor_id FROM found))) AS after,
           (SELECT string_agg(format('{} {} to {}', s.name, coalesce(s.before, 'unset'), coalesce(s.after, 'unset')), ', ' ORDER BY s.name)
            FROM settings AS s
            WHERE s.layer_path = f.layer_path OR starts_with(s.name, 'optimizer') AND (f.layer IS NULL OR f.signal IN ('update', 'new_weight', 'final_weight'))
               OR starts_with(s.name, 'loss') AND f.layer IS NULL OR NOT f.is_faithful AND s.layer_path IS NOT NULL) AS settings
    FROM found AS f
)
SELECT op_type, op_name, step, iteration, device_name, file_path, line, code, tensor_id, layer, layer_path,
       CASE WHEN verdict = 'identical' THEN 'info' WHEN verdict = 'different' AND NOT is_drift THEN 'error' ELSE 'warning' END AS severity,
       CASE WHEN is_drift THEN format(
                'The run drifts from {}: the error starts at the size of rounding, grows smoothly, and passes the '
                || 'tolerance in step {}. Raise rtol under [rules.divergence], or give repeats with --repeat.', baseline, drift_step)
            WHEN verdict = 'different' THEN concat(
                'The run first differs from ', baseline, ' here',
                CASE WHEN difference = 'layer' THEN ', in a new layer'
                     WHEN signal_name IS NOT NULL THEN format(', in {}{}', if(signal IN ('weight', 'gradient', 'update', 'new_weight', 'final_weight'),
                         'the norm of the ' || replace(signal, '_', ' ') || ' ', ''), signal_name)
                     WHEN difference <> 'op' THEN ', in its ' || replace(difference, 'nonfinite', 'non-finite elements') END,
                if(before = after, ', though not in its range or mean', ': ' || after || ', where that has ' || before), '.',
                ' Changed: ' || settings || '.', ' `tfdbg-sql diff` shows more. ',
                if(has_other_draws OR starts_apart,
                   'If the runs are not seeded alike, give repeats of the baseline with --repeat.',
                   'If that is meant, record a new baseline.'))
            WHEN verdict = 'incomparable' THEN format(
                'Too little of the run can be compared with {}. Record both with `tfdbg-sql record`{}.',
                baseline, if(is_faithful, '', ', without --watch and --every'))
            ELSE format(
                'The run agrees with {} in its {}, which would not show a small change of values. '
                || 'Record both with `tfdbg-sql record`.', baseline, compared_by)
       END AS message
FROM found, sides
WHERE verdict <> 'identical' OR compared_by NOT IN ('values', 'statistics')
UNION ALL BY NAME
SELECT 'info' AS severity,
       format('The run has {:,} of the {:,} steps of {}, and only those were compared.', own, other, $baseline) AS message
FROM (SELECT internal.step_count((SELECT c FROM ids)) AS own, internal.step_count((SELECT b FROM ids)) AS other)
WHERE own < other;
