-- title: The bytes of the dump by line and op type, and those that an op_regex could leave out

WITH eager_values AS (
    SELECT o.execution_id, sum(octet_length(b.content)) AS bytes
    FROM internal.outputs AS o JOIN internal.blobs AS b USING (run_id, blob_id)
    WHERE o.run_id = internal.run_named($run)
    GROUP BY ALL
),
records AS (
    SELECT t.tensor_id AS event_id, t.file_path, t.line, t.code, t.op_type, NULL AS value_bytes
    FROM internal.graph_tensors AS t
    WHERE t.run_id = internal.run_named($run)
    UNION ALL
    -- TensorFlow writes an execution whatever the op_regex, and leaves out only its tensors.
    SELECT e.execution_id, e.file_path, e.line, e.code, e.op_type, coalesce(v.bytes, 0)
    FROM main.executions AS e LEFT JOIN eager_values AS v USING (execution_id)
    WHERE e.run_id = internal.run_named($run)
),
-- A record reaches to where the next of its file begins.
gaps AS (
    SELECT r.*, coalesce(lead(internal.offset_of(r.event_id)) OVER in_file, l.bytes_consumed)
                - internal.offset_of(r.event_id) AS gap
    FROM records AS r JOIN internal.ledger AS l ON l.file_id = internal.file_of(r.event_id)
    WHERE l.run_id = internal.run_named($run)
    WINDOW in_file AS (PARTITION BY l.file_id ORDER BY r.event_id)
),
-- The members of a bundle stand one byte apart, and share its bytes evenly.
numbered AS (
    SELECT *, count(*) FILTER (gap > 1) OVER (PARTITION BY internal.file_of(event_id) ORDER BY event_id DESC) AS record
    FROM gaps
),
sized AS (
    SELECT *, avg(gap) OVER (PARTITION BY internal.file_of(event_id), record) AS bytes FROM numbered
)
SELECT file_path, line, code, op_type, count(*) AS record_count, sum(bytes) AS bytes,
       sum(least(value_bytes, sized.bytes)) AS avoidable_bytes
FROM sized
GROUP BY ALL;
