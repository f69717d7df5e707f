-- title: The runs of which `record --watch` or `--every` left steps out

SELECT run_id FROM internal.annotations
WHERE kind = 'recorder' AND key IN ('sampled', 'is_whole')
GROUP BY run_id
HAVING arg_max(value, event_id) FILTER (key = 'is_whole') IS DISTINCT FROM 'true';
