-- title: The first and last step of the function, or the eager loop, that made most of a run's tensors

SELECT min(t.step) AS first_step, max(t.step) AS last_step
FROM (
    SELECT counter_id, step FROM internal.traces WHERE run_id = $run_id
    UNION ALL
    SELECT counter_id, step FROM internal.execution_links WHERE run_id = $run_id
) AS t
LEFT JOIN internal.counter_links AS c ON c.run_id = $run_id AND c.counter_id = t.counter_id
GROUP BY c.function_name, c.step_source = 'element'
-- Eager code may seem to have two steps only because a line makes two constants.
ORDER BY c.step_source = 'element', CASE WHEN c.function_name IS NULL THEN 2 * (max(t.step) < 2)::INTEGER ELSE (max(t.step) = 0)::INTEGER END,
         count(*) DESC, c.function_name
LIMIT 1;
