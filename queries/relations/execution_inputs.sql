-- title: An input of an execution
-- column: run_id | The run.
-- column: execution_id | The execution that takes it.
-- column: position | Which input it is, from 0.
-- column: tf_tensor_id | TensorFlow's id of the eager tensor.

SELECT run_id, execution_id, unnest(range(len(input_tensor_ids))) AS position,
       unnest(input_tensor_ids) AS tf_tensor_id
FROM internal.executions;
