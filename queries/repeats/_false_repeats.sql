-- title: The supposed repeats that have other layers or settings than the baseline, each with one of them

WITH series AS MATERIALIZED (FROM internal.signal_tensors(list_append($repeat_ids, $baseline_id))),
pairs AS MATERIALIZED (FROM internal.layer_pairs($baseline_id, $repeat_ids, 'series')),
counts AS (SELECT run_id, count(*) AS layer_count FROM internal.own_layers(list_append($repeat_ids, $baseline_id)) GROUP BY run_id)
SELECT r.name AS run, min(d.name) AS what
FROM (SELECT candidate_id, name FROM internal.setting_pairs($baseline_id, $repeat_ids, 'pairs') WHERE is_material
      UNION ALL
      SELECT run_id, 'number of layers' FROM internal.listed($repeat_ids) LEFT JOIN counts USING (run_id)
      WHERE layer_count IS DISTINCT FROM (SELECT layer_count FROM counts WHERE run_id = $baseline_id)) AS d
JOIN internal.runs AS r ON r.run_id = d.candidate_id
GROUP BY r.name ORDER BY r.name;
