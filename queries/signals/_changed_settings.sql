-- title: The rows of `setting_changes`

SELECT l.layer, l.layer_path, name, before, after
FROM internal.setting_pairs($baseline_id, [$candidate_id], $layers) AS x
LEFT JOIN internal.own_layers([$candidate_id]) AS l ON l.layer_path = x.layer_path
ORDER BY l.position NULLS LAST, starts_with(name, 'version.'), name;
