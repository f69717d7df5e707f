-- title: The first value of each setting of each run

SELECT run_id, key AS name, arg_min(value, event_id) AS value
FROM internal.annotations
WHERE kind = 'hyperparameter'
GROUP BY ALL;
