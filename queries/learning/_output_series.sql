-- title: The rows of `series_links`

SELECT op_id, output_slot, lane, min(tensor_id) AS tensor_id, max(element_count) AS element_count,
       bool_or(contains(dtype, 'float')) AS is_float, min(step) AS first_step, max(step) AS last_step,
       max(CASE WHEN zero_count < element_count THEN step WHEN zero_count IS NOT NULL THEN -1 END) AS last_nonzero_step,
       sqrt(max(greatest(variance, 0) + mean * mean)) AS peak
FROM internal.op_tensors
WHERE run_id = $run_id AND op_id IS NOT NULL AND element_count > 0
GROUP BY op_id, output_slot, lane;
