-- title: Where the traces of some watched runs begin again within a step

SELECT run_id, try_cast(key AS BIGINT) AS step, wall_time FROM internal.annotations
WHERE run_id IN (SELECT unnest($run_ids)) AND kind = 'resumed';
