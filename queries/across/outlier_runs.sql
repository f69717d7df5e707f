-- title: The runs of a sweep, by how far they stand from the others
-- use: To find the odd one among three or more runs of one program. Ops are joined by name.
-- like: op_across_runs
-- column: score | The mean, over the ops, of the run's distance from the median run, in units of the
--   usual distance. NULL if it shares no op with two other runs.
-- column: stands_out | Whether the score is over 1, and over three times the median score.
-- column: op_type | The type of the op in which it stands furthest.
-- column: reason | What is unusual there: nonfinite, magnitude or zeros.

WITH profiles AS MATERIALIZED (
    SELECT p.* FROM internal.op_profiles AS p SEMI JOIN internal.tagged_runs($tag) USING (run_id)
), usual AS (
    SELECT op, median(decades) AS decades, mad(decades) AS decade_spread, median(is_bad) AS is_bad,
           median(zero_share) AS zero_share, mad(zero_share) AS zero_spread
    FROM profiles GROUP BY op HAVING count(*) >= 3
), distances AS (
    -- The floors keep a tiny difference from counting where all other runs agree exactly.
    SELECT p.run_id, p.op_id, 10 * abs(p.is_bad - u.is_bad) AS nonfinite,
           abs(p.decades - u.decades) / (u.decade_spread + 0.25) AS magnitude,
           abs(p.zero_share - u.zero_share) / (u.zero_spread + 0.05) AS zeros,
           greatest(nonfinite, magnitude, zeros) AS distance
    FROM profiles AS p JOIN usual AS u USING (op)
), scores AS (
    SELECT run_id, avg(distance) AS score, max_by({
        'op_id': op_id,
        'reason': CASE distance WHEN nonfinite THEN 'nonfinite' WHEN magnitude THEN 'magnitude' ELSE 'zeros' END
    }, (distance, -op_id)) FILTER (distance > 0) AS furthest
    FROM distances GROUP BY run_id
)
SELECT r.run, s.score, s.score > greatest(1, 3 * median(s.score) OVER ()) AS stands_out,
       o.op_type, o.op_name, o.file_path, o.line, s.furthest.reason AS reason
FROM internal.tagged_runs($tag) AS r
LEFT JOIN scores AS s USING (run_id)
LEFT JOIN internal.placed_ops AS o ON o.run_id = s.run_id AND o.op_id = s.furthest.op_id
ORDER BY s.score DESC NULLS LAST, r.number;
