-- title: The rows of `setting_changes`

WITH series AS MATERIALIZED (FROM internal.signal_tensors([$baseline_id, $candidate_id])),
pairs AS MATERIALIZED (FROM internal.layer_pairs($baseline_id, [$candidate_id], 'series')),
settings AS MATERIALIZED (
    SELECT run_id, '' AS layer_path, name, value FROM internal.settings_of_runs WHERE run_id IN ($baseline_id, $candidate_id)
    UNION ALL FROM internal.layer_settings([$baseline_id, $candidate_id])
), changes AS (
    SELECT layer_path, name, old.value AS before, new.value AS after,
           bool_or(name = 'version.keras' AND before <> after) OVER () AS is_migration,
           count(before) OVER () > 0 AND count(after) OVER () > 0 AS are_both_noted,
           bool_or(name = 'class' AND before <> after) OVER (PARTITION BY layer_path) AS is_replaced
    FROM (SELECT s.* FROM settings AS s
          WHERE run_id = $candidate_id AND (layer_path = '' OR layer_path IN (SELECT layer_path FROM pairs))) AS new
    FULL JOIN (SELECT coalesce(p.layer_path, '') AS layer_path, s.name, s.value
               FROM settings AS s LEFT JOIN pairs AS p ON p.baseline_path = s.layer_path
               WHERE s.run_id = $baseline_id AND (s.layer_path = '' OR p.layer_path IS NOT NULL)) AS old USING (layer_path, name)
)
SELECT l.layer, l.layer_path, name, before, after
FROM changes AS x LEFT JOIN internal.own_layers([$candidate_id]) AS l ON l.layer_path = x.layer_path
WHERE before IS DISTINCT FROM after AND are_both_noted AND name <> 'arguments'  -- Its parts are settings too.
  AND (try_cast(before AS DOUBLE)::VARCHAR = try_cast(after AS DOUBLE)::VARCHAR) IS NOT true
  -- Another version or class has keys of its own, and Keras 2 writes axes in another way.
  AND NOT ((is_migration OR is_replaced) AND (before IS NULL OR after IS NULL OR name = 'axis'))
ORDER BY l.position NULLS LAST, starts_with(name, 'version.'), name;
