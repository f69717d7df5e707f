-- title: What `tfdbg-sql record` last noted under each key. No rows for TensorFlow's own recorder

SELECT a.key, arg_max(a.value, a.event_id) AS value
FROM internal.annotations AS a
WHERE a.run_id = internal.run_named($run) AND a.kind = 'recorder'
GROUP BY a.key;
