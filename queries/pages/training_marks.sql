-- title: The origin of a run's harm, and what `check` found when the run was ingested, each at its step
-- use: To mark them on the curves. A finding that only follows from another is left out.
-- like: origins
-- column: rule | The rule of `check`; for the origin, the verdict of `explain`.
-- column: is_origin | Whether it is the origin.
-- column: is_training_step | Whether `step` counts as that of `scalars` does. Each function counts for itself.

WITH findings AS (
    SELECT unnest(from_json(findings, '[{"rule": "VARCHAR", "severity": "VARCHAR", "message": "VARCHAR", "caused_by": "VARCHAR",
        "step": "BIGINT", "layer": "VARCHAR", "layer_path": "VARCHAR", "file_path": "VARCHAR", "line": "INTEGER",
        "tensor_id": "BIGINT"}]'), recursive := true)
    FROM internal.finding_links WHERE run_id = internal.run_named($run)
), marks AS (
    SELECT verdict AS rule, 'error' AS severity, reason AS message, step, layer, layer_path, file_path, line, tensor_id,
           function_name, true AS is_origin
    FROM internal.counted_origin($run) WHERE verdict IN ('found', 'suspected', 'raised')
    UNION ALL BY NAME
    SELECT f.* EXCLUDE (caused_by), t.function_name, false AS is_origin
    FROM findings AS f LEFT JOIN internal.tensors_of($run) AS t USING (tensor_id)
    WHERE f.caused_by IS NULL AND f.rule NOT IN ('nonfinite', 'raised')
), trainers AS (
    SELECT coalesce(function_name, '') AS name FROM internal.counter_links
    WHERE run_id = internal.run_named($run) AND step_source = 'recorded'
    UNION
    SELECT coalesce(function_name, '') FROM internal.ops_of($run) WHERE is_gradient
)
SELECT *, step IS NOT NULL AND (NOT is_origin AND tensor_id IS NULL OR coalesce(function_name, '') IN (FROM trainers)) AS is_training_step
FROM marks
ORDER BY NOT is_origin, step, rule, layer_path;
