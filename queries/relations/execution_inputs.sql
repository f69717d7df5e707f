-- title: An input of an execution
-- column: execution_id | The execution that takes it.

SELECT run_id, execution_id, unnest(range(len(input_tensor_ids))) AS position,
       unnest(input_tensor_ids) AS tf_tensor_id
FROM internal.executions;
