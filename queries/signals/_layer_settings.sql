-- title: The settings in the configs of some runs' layers. Of a nested one, such as an initialiser, the class and its own

SELECT run_id, layer_path, 'class' AS name, layer_class AS value FROM internal.own_layers($run_ids)
UNION ALL
SELECT l.run_id, l.layer_path, regexp_replace(substr(t.fullkey, 3), '\.(config\.name|config|class_name)\b', '', 'g'), t.value ->> '$'
FROM internal.own_layers($run_ids) AS l, json_tree(l.config) AS t
WHERE t.type <> 'OBJECT' AND NOT contains(t.fullkey, '[')
  AND (t.key NOT IN ('name', 'module', 'registered_name', 'shared_object_id') OR ends_with(t.fullkey, '.dtype.config.name'))
  AND NOT ends_with(t.fullkey, '.dtype.class_name');
