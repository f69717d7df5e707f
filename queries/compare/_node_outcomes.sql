-- title: How each compared node of a candidate came out: its first difference, and for a result each step's
-- param: known BIGINT[] = NULL | The undecided tensors that differ, if the caller has compared their
--   elements; NULL to compare them here.
-- column: episode_at | When the episode of that began: a call of a function, or one eager op.
-- column: is_sudden | Whether it was exact until then, and is then off by more than rounding.

WITH suspects AS MATERIALIZED (
    SELECT *, min(if(apparent IS NULL, NULL, wall_time)) OVER (PARTITION BY candidate_id) AS proven_at,
           min(wall_time) OVER (
               PARTITION BY candidate_id, counter_id, step, if(graph_id IS NULL, tensor_id, NULL)) AS episode_at
    FROM (SELECT * EXCLUDE (first), unnest(first) FROM query_table($tallies))
), open AS MATERIALIZED (
    -- Elements are decoded only where that could move the first difference to an earlier tensor.
    FROM suspects
    WHERE $known IS NULL AND tensor_id IS NOT NULL AND apparent IS NULL AND episode_at <= coalesce(proven_at, episode_at)
)
SELECT s.* EXCLUDE (apparent, proven_at, inexact_step),
       coalesce(s.apparent, if(e.differing_elements > 0 OR s.tensor_id IN (SELECT unnest($known::BIGINT[])), 'values', NULL))
           AS difference,
       s.is_constant OR s.apparent IN ('dtype', 'shape') OR internal.is_float(s.dtype)
           AND s.first_error > internal.rounding(s.dtype)
           AND min(s.inexact_step) OVER (PARTITION BY s.candidate_id, s.node_id) = s.step AS is_sudden
FROM suspects AS s
LEFT JOIN internal.value_errors($baseline_id, 'open', p_rtol := $rtol) AS e
    USING (candidate_id, blob_id, baseline_blob_id, dtype, atol);
