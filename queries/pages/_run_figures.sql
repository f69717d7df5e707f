-- title: What a list of runs can have as columns: their results, settings and tags, and the size of the recording

WITH totals AS MATERIALIZED (
    SELECT *, if(split = 'validation', 'validation_', '') || name AS label FROM internal.scalar_totals
)
SELECT run_id, 'result' AS kind, 'final_' || label AS name, last_value::VARCHAR AS value FROM totals
UNION ALL SELECT run_id, 'result', 'best_' || label, min_value::VARCHAR FROM totals WHERE name = 'loss'
UNION ALL SELECT run_id, 'result', 'steps', (last_step + 1)::VARCHAR FROM totals WHERE label = 'loss'
UNION ALL SELECT run_id, 'result', 'first_finding', coalesce(rule, 'none') FROM internal.finding_links
UNION ALL SELECT run_id, 'setting', name, value FROM internal.settings_of_runs
UNION ALL SELECT run_id, 'tag', 'tags.' || unnest(map_keys(tags)), unnest(map_values(tags)) FROM internal.runs
UNION ALL SELECT run_id, 'recording', unnest(['mode', 'traces', 'executions']),
                 unnest([mode, trace_count::VARCHAR, execution_count::VARCHAR]) FROM internal.runs;
