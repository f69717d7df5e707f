-- title: The bytes that each trace and execution takes in the dump: up to where the next begins
-- param: run RUN | The run.

WITH starts AS (
    SELECT t.tensor_id AS event_id FROM internal.traces AS t WHERE t.run_id = internal.run_named($run)
    UNION ALL
    SELECT e.execution_id FROM internal.executions AS e WHERE e.run_id = internal.run_named($run)
)
SELECT s.event_id,
       coalesce(lead(internal.offset_of(s.event_id)) OVER (PARTITION BY l.file_id ORDER BY s.event_id),
                l.bytes_consumed) - internal.offset_of(s.event_id) AS bytes
FROM starts AS s
JOIN internal.ledger AS l ON l.file_id = internal.file_of(s.event_id)
WHERE l.run_id = internal.run_named($run);
