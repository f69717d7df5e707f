-- title: Each float output of each op, over the whole run

SELECT op_id, output_slot, lane, min(tensor_id) AS tensor_id, max(element_count) AS element_count,
       min(step) AS first_step, max(step) AS last_step,
       max(if(zero_count < element_count, step, -1)) AS last_nonzero_step, max(rms) AS peak
FROM internal.rule_tensors($run)
WHERE element_count > 0 AND zero_count IS NOT NULL AND contains(dtype, 'float')
GROUP BY op_id, output_slot, lane;
