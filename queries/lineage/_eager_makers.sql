-- title: The recorded tensor behind each of TensorFlow's ids of eager tensors
-- param: run RUN | The run.

SELECT tf_tensor_id, min(tensor_id) AS tensor_id FROM internal.outputs
WHERE run_id = internal.run_named($run) AND tf_tensor_id IS NOT NULL
GROUP BY tf_tensor_id;
