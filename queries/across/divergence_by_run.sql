-- title: The first divergence of each run from a baseline
-- use: To see which runs of a sweep, or which commits, changed what is computed, and where.
-- like: first_divergence

WITH others AS MATERIALIZED (
    SELECT r.run_id AS other_id, r.run AS other_name, r.number FROM internal.tagged_runs($tag) AS r
    WHERE r.run_id <> internal.run_named($baseline)
), ids AS MATERIALIZED (
    SELECT list(other_id) AS other_ids FROM others
)
SELECT d.*
FROM internal.first_divergences(
    internal.run_named($baseline), (SELECT other_ids FROM ids), p_rtol := $rtol, p_atol := $atol) AS d
JOIN others AS r ON r.other_name = d.candidate
ORDER BY r.number;
