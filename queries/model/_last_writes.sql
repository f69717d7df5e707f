-- title: For each read of a variable in a stretch of a run, the last write before it

WITH accesses AS (
    SELECT variable_id, access, op_id, moment, anchor_id, execution_id, wall_time,
           list(tensor_id) AS tensor_ids
    FROM internal.variable_events($run_id, $since, $until) GROUP BY ALL
)
SELECT tensor_ids[1] AS tensor_id, variable_id, wall_time,
       last_value(if(access = 'write', {
           'op_id': op_id, 'anchor_id': anchor_id, 'execution_id': execution_id,
           'tensor_ids': tensor_ids
       }, NULL) IGNORE NULLS) OVER (PARTITION BY variable_id ORDER BY moment, op_id) AS write
FROM accesses
QUALIFY access = 'read';
