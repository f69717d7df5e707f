-- title: An output of an execution
-- column: execution_id | The execution that made it.
-- column: position | Which output it is, from 0.
-- column: device_id | The device that holds it, in devices.

SELECT run_id, execution_id, position, tf_tensor_id, tensor_id, device_id,
       dtype, rank, shape, element_count, has_nonfinite, nan_count, pos_inf_count,
       neg_inf_count, neg_count, zero_count, pos_count, min_value, max_value, mean, variance,
       value, blob_id, projection
FROM internal.outputs
WHERE position IS NOT NULL;
