-- title: The settings, versions and layers' configs that differ between two runs
-- use: To see what was changed, in the terms in which it was set.
-- column: layer | The candidate's layer; NULL for a setting of the run.
-- column: name | As in `hyperparameters`, or a key of the layer's config.
-- column: before | Its value in the baseline; NULL if that has none.
-- column: after | That in the candidate.

WITH ids AS MATERIALIZED (SELECT internal.run_named($baseline) AS b, internal.run_named($candidate) AS c),
series AS MATERIALIZED (FROM internal.signal_tensors((SELECT [b, c] FROM ids))),
pairs AS MATERIALIZED (FROM internal.layer_pairs((SELECT b FROM ids), (SELECT [c] FROM ids), 'series')),
settings AS MATERIALIZED (
    SELECT run_id, '' AS layer_path, name, value FROM internal.settings_of_runs WHERE run_id IN (SELECT unnest([b, c]) FROM ids)
    UNION ALL FROM internal.layer_settings((SELECT [b, c] FROM ids))
), changes AS (
    SELECT layer_path, name, old.value AS before, new.value AS after,
           bool_or(name = 'version.keras' AND before <> after) OVER () AS is_migration,
           count(before) OVER () > 0 AND count(after) OVER () > 0 AS are_both_noted,
           bool_or(name = 'class' AND before <> after) OVER (PARTITION BY layer_path) AS is_replaced
    FROM (SELECT s.* FROM settings AS s JOIN ids ON run_id = c
          WHERE layer_path = '' OR layer_path IN (SELECT layer_path FROM pairs)) AS new
    FULL JOIN (SELECT coalesce(p.layer_path, '') AS layer_path, s.name, s.value
               FROM settings AS s JOIN ids ON run_id = b LEFT JOIN pairs AS p ON p.baseline_path = s.layer_path
               WHERE s.layer_path = '' OR p.layer_path IS NOT NULL) AS old USING (layer_path, name)
)
SELECT l.layer, l.layer_path, name, before, after
FROM changes AS x LEFT JOIN internal.own_layers((SELECT [c] FROM ids)) AS l ON l.layer_path = x.layer_path
WHERE before IS DISTINCT FROM after AND are_both_noted AND name <> 'arguments'  -- Its parts are settings too.
  AND (try_cast(before AS DOUBLE)::VARCHAR = try_cast(after AS DOUBLE)::VARCHAR) IS NOT true
  -- Another version or class has keys of its own, and Keras 2 writes axes in another way.
  AND NOT ((is_migration OR is_replaced) AND (before IS NULL OR after IS NULL OR name = 'axis'))
ORDER BY l.position NULLS LAST, starts_with(name, 'version.'), name;
