-- title: For each watched candidate, its first scalar result that differs from a watched baseline's

WITH results AS MATERIALIZED (
    SELECT *, row_number() OVER (PARTITION BY run_id, function_name, step, position ORDER BY place) AS turn
    FROM internal.watched_scalars(list_append($candidate_ids, $baseline_id))
)
SELECT DISTINCT ON (c.run_id)
       c.run_id AS candidate_id, function_name, step, b.value AS baseline_value, c.value
FROM results AS c JOIN results AS b USING (function_name, step, position, turn)
WHERE b.run_id = $baseline_id AND b.value <> c.value AND (NOT isfinite(b.value - c.value)
    OR abs(b.value - c.value) > coalesce($atol, 1e-6) + $rtol * abs(b.value))
ORDER BY c.run_id, c.place;
