-- title: All that matters of the tensors of each node: its first difference, and each open question
-- param: compared VARCHAR | The name of the caller's rows of `tensor_pairs`.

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
FROM query_table($compared)
GROUP BY candidate_id, baseline_node, node_id, compared_by, is_result, is_library, is_constant, is_random,
         if(is_undecided, tensor_id, NULL), if(is_result, step, NULL);
