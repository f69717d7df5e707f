-- title: The lowest loss of each watched loop that is not `fit`, over the untraced steps too
-- A function's result is the loss if it equals that in all the traced steps, and these differ.

WITH traced AS MATERIALIZED (
    SELECT run_id, step, value FROM internal.scalar_links
    WHERE name = 'loss' AND split = 'train' AND epoch IS NULL AND isfinite(value)
      AND run_id IN (FROM internal.sampled_runs)
),
results AS (
    SELECT w.run_id, min(w.value) FILTER (isfinite(w.value)) AS min_value
    FROM internal.watched_scalars((SELECT list(DISTINCT run_id) FROM traced)) AS w
    LEFT JOIN traced AS t USING (run_id, step)
    GROUP BY w.run_id, w.function_name, w.position
    HAVING count(DISTINCT t.value) > 1 AND bool_and(abs(w.value - t.value) <= 1e-5 * abs(t.value))
)
SELECT run_id, min(min_value) AS min_value FROM results GROUP BY run_id;
