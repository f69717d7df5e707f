-- title: A setting of a run. Where it changed, the first value stands
-- column: name | Such as batch_size, loss, optimizer.learning_rate, version.keras or arguments.
-- column: value | Its value, as text.

SELECT r.name AS run, a.run_id, a.key AS name, arg_min(a.value, a.event_id) AS value
FROM internal.annotations AS a JOIN internal.runs AS r USING (run_id)
WHERE a.kind = 'hyperparameter'
GROUP BY ALL;
