-- title: The loss, the metrics and the learning rate of a run, thinned for a plot
-- use: To plot a long training. `scalars` has each step.
-- like: scalars
-- param: points INTEGER = 200 | Most rows for one scalar. Beyond that, neighbours share a row.
-- column: step | The row's first step.
-- column: last_step | Its last.
-- column: value | The mean of its finite values.
-- column: low | The smallest of them.
-- column: high | The largest.
-- column: nonfinite_value | The first NaN or infinity among its values.
-- column: first_nonfinite_step | The step of that.

WITH spread AS (
    SELECT *, if(isfinite(value), value, NULL) AS finite,
           ntile($points) OVER (PARTITION BY split, name ORDER BY step, epoch) AS point
    FROM internal.scalar_links WHERE run_id = internal.run_named($run)
)
SELECT name, split, min(step) AS step, max(step) AS last_step, avg(finite) AS value, min(finite) AS low, max(finite) AS high,
       arg_min(value, step) FILTER (finite IS NULL) AS nonfinite_value, min(step) FILTER (finite IS NULL) AS first_nonfinite_step
FROM spread
GROUP BY name, split, point
ORDER BY name <> 'loss', NOT starts_with(name, 'learning_rate'), name, split, point;
