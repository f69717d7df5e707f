-- title: The scalar results of every step of a watched run
-- use: For the loss of the steps that `record --watch` or `--every` did not trace.
-- column: function_name | The function that Python called.
-- column: position | Which of its results, from 0. Those of a dict are in the order of their keys.
-- column: value | The result. Under Keras, a loss or a metric is the mean of the epoch so far.

SELECT step, function_name, position, value
FROM internal.watched_scalars([internal.run_named($run)])
ORDER BY step, place;
