-- title: The losses, metrics and logged numbers that have no like in the other run

WITH names AS MATERIALIZED (
    SELECT DISTINCT run_id, name, stem, total FROM internal.signal_scalars([$baseline_id, $candidate_id]) WHERE split <> 'validation'
)
SELECT DISTINCT name FROM names AS a
ANTI JOIN names AS b ON a.run_id <> b.run_id AND a.stem = b.stem AND (a.total = b.total OR a.name = b.name)
WHERE $baseline_id <> $candidate_id
ORDER BY name;
