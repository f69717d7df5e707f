-- title: The edges from the last write of a variable to each read, in a stretch of a run
-- param: run RUN | The run.
-- param: since DOUBLE | The earliest wall time.
-- param: until DOUBLE | The latest.

WITH events AS (FROM internal.variable_events($run, $since, $until)),
-- A fused update takes several tensors.
steps AS (
    SELECT variable_id, access, op_id, moment, list(tensor_id) AS tensor_ids FROM events GROUP BY ALL
),
paired AS (
    SELECT access, tensor_ids,
           last_value(if(access = 'write', tensor_ids, NULL) IGNORE NULLS)
               OVER (PARTITION BY variable_id ORDER BY moment, op_id) AS written
    FROM steps
)
SELECT r.tensor_id, 0 AS position, w.tensor_id AS source_tensor_id, 'variable' AS kind,
       'inferred: by the last write' AS basis
FROM paired, unnest(tensor_ids) AS r(tensor_id), unnest(written) AS w(tensor_id)
WHERE access = 'read' AND w.tensor_id IS NOT NULL;
