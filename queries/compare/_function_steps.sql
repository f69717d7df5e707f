-- title: The rows of `error_by_step`
-- param: steps VARCHAR | The name of the caller's rows of `step_tallies`.

SELECT f.function_name, p.step, p.compared_count, p.differing_count, p.undecided_count, p.relative_error
FROM query_table($steps) AS p
LEFT JOIN internal.counter_links AS f ON f.run_id = p.candidate_id AND f.counter_id = p.counter_id
ORDER BY f.function_name, p.step, p.counter_id;
