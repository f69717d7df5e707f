-- title: The executions whose outputs an op took, and whether all went to ops that have health

WITH outputs AS (FROM internal.outputs WHERE run_id = $run_id),
takers AS (
    SELECT unnest(input_tensor_ids) AS tf_tensor_id,
           execution_id IN (SELECT execution_id FROM outputs WHERE has_nonfinite IS NOT NULL) AS is_seen
    FROM internal.executions WHERE run_id = $run_id
)
SELECT execution_id, bool_and(is_seen IS true) AS is_followed
FROM outputs LEFT JOIN takers USING (tf_tensor_id)
GROUP BY execution_id HAVING count(is_seen) > 0;
