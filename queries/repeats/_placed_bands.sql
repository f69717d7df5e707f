-- title: The bands of some repeats with the candidate's layers, in the order in which a difference spreads

WITH ids AS MATERIALIZED (SELECT list_distinct(list_concat([$baseline_id, $candidate_id], $repeat_ids)) AS run_ids),
series AS MATERIALIZED (FROM internal.signals((SELECT run_ids FROM ids))),
layers AS MATERIALIZED (FROM internal.layer_pairs($baseline_id, (SELECT run_ids FROM ids), 'series')),
levels AS (FROM internal.stretch_sizes($baseline_id, $candidate_id, 'series', 'layers'))
SELECT b.kind AS signal, if(b.kind IN ('loss', 'rate', 'metric'), b.name, NULL) AS signal_name, b.split,
       l.layer, l.layer_path, l.layer_class, l.file_path, l.line, l.code,
       b.first_step, b.last_step, b.low, b.usual, b.high, b.value, b.distance
FROM internal.bands($baseline_id, $candidate_id, 'levels', p_false_alarms := $false_alarms) AS b
LEFT JOIN layers AS p ON (p.candidate_id, p.baseline_path) = ($candidate_id, b.layer_path)
LEFT JOIN internal.layer_links AS l ON (l.run_id, l.layer_path) = ($candidate_id, p.layer_path)
-- A model only repeats what its last layer says.
ORDER BY b.split NOT IN ('train', 'validation'), b.first_step, b.rank, contains(l.layer_path, '/') DESC, l.position, b.name;
