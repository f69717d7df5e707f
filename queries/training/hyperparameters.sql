-- title: A setting of a run. Where it changed, the first value stands
-- column: name | Such as batch_size, loss, optimizer.learning_rate, version.keras or arguments.
-- column: value | Its value, as text.

SELECT r.name AS run, s.run_id, s.name, s.value
FROM internal.settings_of_runs AS s JOIN internal.runs AS r USING (run_id)
ORDER BY s.run_id, s.name;
