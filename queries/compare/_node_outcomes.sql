-- title: How each compared node of a candidate came out: its first difference, and for a result each step's
-- param: known BIGINT[] = NULL | The undecided tensors that differ, if the caller has compared their
--   elements; NULL to compare them here.
-- column: episode_at | When the episode of that began: a call of a function, or one eager op.
-- column: is_sudden | Whether it was exact until then, and is then off by more than rounding.

WITH tallies AS MATERIALIZED (
    -- One pass keeps all that matters: each node's first difference, and each open question.
    SELECT candidate_id, baseline_node, node_id, compared_by, is_result, is_library, is_constant, is_random,
           count(*) AS compared_count, max(error) AS error, max(gap) <= 1e-6 AS is_slight,
           min(wall_time) AS compared_at, min(step) AS compared_step, any_value(dtype) AS compared_dtype,
           min(step) FILTER (gap > 0) AS inexact_step, bool_and(sees_order) AS sees_order,
           min_by({'tensor_id': tensor_id, 'baseline_tensor_id': baseline_tensor_id, 'step': step,
                   'iteration': iteration}, tensor_id)
               FILTER (is_other_op AND compared_by NOT IN ('values', 'statistics')) AS unseen_since,
           min_by({
               'tensor_id': tensor_id, 'baseline_tensor_id': baseline_tensor_id, 'op_id': op_id,
               'graph_id': graph_id, 'counter_id': counter_id, 'step': step, 'iteration': iteration,
               'device_name': device_name, 'wall_time': wall_time, 'apparent': difference, 'confidence': confidence,
               'blob_id': blob_id, 'baseline_blob_id': baseline_blob_id, 'dtype': dtype, 'atol': atol,
               'baseline_time': baseline_time, 'is_reordered': is_reordered,
               'first_error': error
           }, tensor_id) FILTER (difference IS NOT NULL OR is_undecided) AS first
    FROM internal.tensor_pairs($baseline_id, $candidate_ids, p_rtol := $rtol, p_atol := $atol)
    GROUP BY candidate_id, baseline_node, node_id, compared_by, is_result, is_library, is_constant, is_random,
             if(is_undecided, tensor_id, NULL), if(is_result, step, NULL)
), suspects AS MATERIALIZED (
    SELECT *, min(if(apparent IS NULL, NULL, wall_time)) OVER (PARTITION BY candidate_id) AS proven_at,
           min(wall_time) OVER (
               PARTITION BY candidate_id, counter_id, step, if(graph_id IS NULL, tensor_id, NULL)) AS episode_at
    FROM (SELECT * EXCLUDE (first), unnest(first) FROM tallies)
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
