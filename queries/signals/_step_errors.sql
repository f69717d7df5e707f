-- title: The rows of `model_error_by_step`

SELECT split, step, count(*) AS compared_count, count(difference) AS differing_count,
       any_value(baseline_mean) FILTER (name = 'loss') AS baseline_loss, any_value(mean) FILTER (name = 'loss') AS loss,
       max(error) FILTER (is_end) AS relative_error
FROM query_table($signals)
WHERE baseline_mean IS NOT NULL AND kind <> 'trained' OR difference IS NOT NULL
GROUP BY split, step
ORDER BY min(min(begun_at)) OVER (PARTITION BY split), split, step;
