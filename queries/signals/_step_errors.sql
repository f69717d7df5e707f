-- title: The rows of `model_error_by_step`

WITH series AS MATERIALIZED (FROM internal.signals([$baseline_id, $candidate_id])),
pairs AS (FROM internal.layer_pairs($baseline_id, [$candidate_id], 'series'))
SELECT split, step, count(*) AS compared_count, count(difference) AS differing_count,
       any_value(baseline_mean) FILTER (name = 'loss') AS baseline_loss, any_value(mean) FILTER (name = 'loss') AS loss,
       max(error) FILTER (is_end) AS relative_error
FROM internal.signal_pairs($baseline_id, [$candidate_id], 'series', 'pairs', p_rtol := $rtol, p_atol := $atol)
WHERE baseline_mean IS NOT NULL AND kind <> 'trained' OR difference IS NOT NULL
GROUP BY split, step
ORDER BY min(min(begun_at)) OVER (PARTITION BY split), split, step;
