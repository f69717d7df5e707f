-- title: The settings of each candidate, and of its layers, that are not the baseline's
-- column: is_material | Whether it bears on what a step computes.

WITH settings AS MATERIALIZED (
    SELECT run_id, '' AS layer_path, name, value
    FROM internal.settings_of_runs JOIN internal.listed(list_append($candidate_ids, $baseline_id)) USING (run_id)
    UNION ALL FROM internal.layer_settings(list_append($candidate_ids, $baseline_id))
), owners AS MATERIALIZED (
    SELECT candidate_id, baseline_path, layer_path FROM query_table($layers)
    UNION ALL SELECT run_id, '', '' FROM internal.listed($candidate_ids)
), changes AS (
    SELECT candidate_id, layer_path, name, old.value AS before, new.value AS after,
           bool_or(name = 'version.keras' AND before <> after) OVER run AS is_migration,
           count(before) OVER run > 0 AND count(after) OVER run > 0 AS are_both_noted,
           bool_or(name = 'class' AND before <> after) OVER (PARTITION BY candidate_id, layer_path) AS is_replaced
    FROM (SELECT o.candidate_id, o.layer_path, s.name, s.value
          FROM owners AS o JOIN settings AS s ON (s.run_id, s.layer_path) = (o.candidate_id, o.layer_path)) AS new
    FULL JOIN (SELECT o.candidate_id, o.layer_path, s.name, s.value
               FROM owners AS o JOIN settings AS s ON s.run_id = $baseline_id AND s.layer_path = o.baseline_path) AS old
        USING (candidate_id, layer_path, name)
    WINDOW run AS (PARTITION BY candidate_id)
)
SELECT candidate_id, layer_path, name, before, after,
       (layer_path <> '' OR starts_with(name, 'optimizer') OR starts_with(name, 'loss.')) AND NOT contains(name, 'seed') AS is_material
FROM changes
WHERE before IS DISTINCT FROM after AND are_both_noted AND name <> 'arguments'  -- Its parts are settings too.
  AND (try_cast(before AS DOUBLE)::VARCHAR = try_cast(after AS DOUBLE)::VARCHAR) IS NOT true
  -- Another version or class has keys of its own, and Keras 2 writes axes in another way.
  AND NOT ((is_migration OR is_replaced) AND (before IS NULL OR after IS NULL OR name = 'axis')
           AND NOT regexp_matches(name, '^optimizer.*(clip|weight_decay)|^loss\.'));
