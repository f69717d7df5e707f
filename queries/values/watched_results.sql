-- title: The scalar results of every step of a watched run
-- use: For the loss of the steps that `record --watch` or `--every` did not trace.
-- column: function_name | The function that Python called.
-- column: position | Which of its results, from 0. Those of a dict are in the order of their keys.
-- column: value | The result. Under Keras, a loss or a metric is the mean of the epoch so far.

WITH lines AS (
    SELECT a.event_id, a.key, unnest(string_split(a.value, chr(10))) AS line,
           generate_subscripts(string_split(a.value, chr(10)), 1) AS number
    FROM internal.annotations AS a
    WHERE a.run_id = internal.run_named($run) AND a.kind = 'scalars'
)
SELECT try_cast(split_part(line, ' ', 1) AS BIGINT) AS step, key AS function_name,
       try_cast(split_part(line, ' ', 2) AS INTEGER) AS position,
       try_cast(split_part(line, ' ', 3) AS DOUBLE) AS value
FROM lines
ORDER BY event_id, number;
