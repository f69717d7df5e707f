-- title: The results, settings and tags by which `list_runs` can sort
-- use: To see what the runs have noted, and what differs between them.
-- column: kind | result, setting, tag or recording.
-- column: name | Its key in the `figures` of `list_runs`.
-- column: run_count | Runs that have it.
-- column: value_count | Its different values.

SELECT kind, name, count(DISTINCT run_id) AS run_count, count(DISTINCT value) AS value_count
FROM internal.run_figures
GROUP BY kind, name
ORDER BY list_position(['result', 'setting', 'tag', 'recording'], kind), name;
