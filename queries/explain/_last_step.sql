-- title: The last step of a run that has a record. Steps that were given, or are calls, come first

WITH stepped AS (
    SELECT counter_id, max(step) AS step FROM internal.execution_links WHERE run_id = $run_id GROUP BY ALL
    UNION ALL
    SELECT counter_id, max(step) FROM internal.traces WHERE run_id = $run_id GROUP BY ALL
),
counted AS (
    SELECT s.step, c.step_source
    FROM stepped AS s JOIN internal.counter_links AS c ON c.run_id = $run_id AND c.counter_id = s.counter_id
    WHERE c.step_source <> 'element'
    UNION ALL
    SELECT max(step), 'recorded' FROM internal.scalar_links WHERE run_id = $run_id
)
SELECT coalesce(max(step) FILTER (step_source = 'recorded'), max(step)) AS step FROM counted;
