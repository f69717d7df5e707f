-- title: The first divergence of each run from a baseline
-- use: To see which runs of a sweep, or which commits, changed what is computed, and where.
-- like: first_divergence
-- param: tag VARCHAR = NULL | Only the runs with this tag, as KEY or KEY=VALUE.
-- param: rtol DOUBLE = 1e-5 | Tolerance relative to the baseline's value.
-- param: atol DOUBLE = NULL | Absolute tolerance. Default: 1e-6, and none for a constant.

WITH others AS MATERIALIZED (
    SELECT r.run_id AS other_id, r.run AS other_name, r.number FROM internal.tagged_runs($tag) AS r
    WHERE r.run_id <> internal.run_named($baseline)
), ids AS MATERIALIZED (
    SELECT list(other_id) AS other_ids FROM others
)
SELECT d.*
FROM internal.divergences(internal.run_named($baseline), (SELECT other_ids FROM ids), $rtol, $atol, NULL) AS d
JOIN others AS r ON r.other_name = d.candidate
ORDER BY r.number;
