-- title: How each of some runs was built and recorded
-- column: shows_values | Whether `record` kept its dataflow and the sizes of its values.
-- column: is_faithful | Whether its tensors are the program's, and not those of a replay that went another way.

SELECT r.run_id, r.name, any_value(a.value) FILTER (a.key = 'version.keras') AS keras,
       coalesce(any_value(a.value) FILTER (a.key = 'steps_per_execution'), '1') AS grouping,
       coalesce(bool_or(a.key = 'mode' AND a.value IN ('FULL_NUMERICS', 'FULL_TENSOR')), false)
           AND count(*) FILTER (a.key = 'op_regex') = 0 AS shows_values,
       count(*) FILTER (a.key = 'replay_differs') = 0 AS is_faithful
FROM internal.runs AS r JOIN internal.listed($run_ids) USING (run_id)
LEFT JOIN internal.annotations AS a ON a.run_id = r.run_id AND a.kind IN ('recorder', 'hyperparameter')
GROUP BY r.run_id, r.name;
