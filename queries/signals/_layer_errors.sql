-- title: The rows of `layer_differences`

WITH seen AS (FROM query_table($signals) WHERE baseline_mean IS NOT NULL OR difference IS NOT NULL),
steps AS (
    SELECT split, step, bool_or(is_end AND difference IS NOT NULL) AS has_parted,
           coalesce((split, step) = arg_min((split, step), (min(begun_at), step)) FILTER (has_parted) OVER (), true) AS is_shown
    FROM seen GROUP BY split, step
), figures AS (
    SELECT layer_path, bool_or(difference IS NOT NULL) AS has_difference,
           arg_min(step, (begun_at, step)) FILTER (has_parted AND difference IS NOT NULL) AS first_step,
           arg_min(kind, (begun_at, step, rank)) FILTER (has_parted AND difference IS NOT NULL) AS first_signal,
           arg_min(split, (begun_at, step)) FILTER (has_parted AND difference IS NOT NULL) AS split,
           max(error) FILTER (is_shown AND kind = 'output') AS output_error,
           max(error) FILTER (is_shown AND kind = 'gradient') AS gradient_error,
           max(error) FILTER (is_shown AND kind = 'update') AS update_error
    FROM (SELECT s.*, has_parted, is_shown FROM seen AS s JOIN steps AS t ON t.split = s.split AND t.step IS NOT DISTINCT FROM s.step)
    WHERE kind <> 'input' AND (kind <> 'trained' OR difference IS NOT NULL) GROUP BY layer_path
)
SELECT coalesce(c.layer, b.layer) AS layer, coalesce(c.layer_path, b.layer_path) AS layer_path,
       coalesce(c.layer_class, b.layer_class) AS layer_class, b.layer AS baseline_layer,
       CASE WHEN b.layer IS NULL THEN 'added' WHEN c.layer IS NULL THEN 'removed' WHEN f.first_step IS NOT NULL THEN 'differs'
            WHEN f.has_difference THEN 'harmless' WHEN f.layer_path IS NULL THEN 'unseen' ELSE 'same' END AS status,
       f.* EXCLUDE (layer_path, has_difference)
FROM internal.own_layers([$candidate_id]) AS c
LEFT JOIN query_table($layers) AS p USING (layer_path)
FULL JOIN internal.own_layers([$baseline_id]) AS b ON b.layer_path = p.baseline_path
LEFT JOIN figures AS f ON f.layer_path = c.layer_path
ORDER BY coalesce(c.position, b.position), status;
