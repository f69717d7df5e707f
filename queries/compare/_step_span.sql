-- title: The first and last step of the function, or the eager loop, that made most of a run's tensors

SELECT min(t.step) AS first_step, max(t.step) AS last_step
FROM (
    SELECT counter_id, step FROM internal.traces WHERE run_id = $run_id
    UNION ALL
    SELECT counter_id, step FROM internal.execution_links WHERE run_id = $run_id
) AS t
LEFT JOIN internal.counter_links AS c ON c.run_id = $run_id AND c.counter_id = t.counter_id
GROUP BY c.function_name, c.step_source = 'element'
ORDER BY c.step_source = 'element', max(t.step) = 0, count(*) DESC, c.function_name
LIMIT 1;
