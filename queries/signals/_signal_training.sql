-- title: For each layer of some runs, in each step that has norms: 1 if one of its weights is updated, or else 0

WITH updates AS MATERIALIZED (
    SELECT run_id, split, layer_path, step, max(wall_time) AS wall_time FROM internal.updates($run_ids) GROUP BY ALL
), trained AS (
    SELECT DISTINCT run_id, l.layer_path, u.split, u.step
    FROM internal.own_layers($run_ids) AS l
    JOIN (SELECT DISTINCT run_id, layer_path AS owner FROM updates) AS o USING (run_id)
    JOIN (SELECT run_id, layer_path AS owner, split, step FROM updates) AS u USING (run_id, owner)
    WHERE starts_with(owner || '/', l.layer_path || '/')
)
SELECT run_id, 'trained' AS kind, split, layer_path, '' AS name, step, s.wall_time,
       (t.step IS NOT NULL)::DOUBLE AS mean, 1 AS magnitude
FROM internal.own_layers($run_ids) AS l
JOIN (SELECT run_id, split, step, max(wall_time) AS wall_time FROM updates GROUP BY ALL) AS s USING (run_id)
LEFT JOIN trained AS t USING (run_id, layer_path, split, step);
