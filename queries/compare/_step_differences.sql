-- title: Some tensors of one step that differ, in the order of the dataflow, with their errors
-- param: step BIGINT | The step.
-- param: top INTEGER | How many to take.
-- param: origin_id BIGINT = NULL | A tensor to begin with. Those after it are then taken at even
--   intervals, from its own function and gradients aside; else the first are taken.

WITH pairs AS MATERIALIZED (
    SELECT p.*, o.op_type, o.op_name, o.is_gradient, o.file_path, o.line, o.code,
           row_number() OVER (ORDER BY p.graph_id IS NULL, p.counter_id,
               if(p.graph_id IS NULL, p.tensor_id, p.op_id), p.tensor_id, p.difference) AS position
    FROM internal.tensor_pairs($baseline_id, [$candidate_id], $outputs, p_step := $step, p_rtol := $rtol, p_atol := $atol) AS p
    JOIN internal.placed_ops AS o ON o.run_id = p.candidate_id AND o.op_id = p.op_id
    WHERE p.difference IS NOT NULL OR p.is_undecided OR p.tensor_id = $origin_id
), later AS (
    SELECT p.position, count(*) OVER () AS total, row_number() OVER (ORDER BY p.position) AS number
    FROM pairs AS p JOIN pairs AS o
        ON o.tensor_id = $origin_id AND p.counter_id = o.counter_id AND p.position > o.position
    WHERE NOT p.is_undecided AND NOT p.is_gradient AND NOT internal.is_constant_op(p.op_type)
        AND p.iteration <= o.iteration
), chosen AS MATERIALIZED (
    SELECT * FROM pairs
    WHERE if($origin_id IS NULL, position <= $top, tensor_id = $origin_id OR position IN (
        SELECT position FROM later WHERE number * $top // total > (number - 1) * $top // total))
), valued AS MATERIALIZED (
    FROM chosen WHERE compared_by = 'values' AND coalesce(difference, '') NOT IN ('dtype', 'shape')
)
SELECT c.op_type, c.op_name, c.step, c.iteration, c.device_name, c.file_path, c.line, c.code,
       c.tensor_id, c.baseline_tensor_id,
       coalesce(c.difference, if(c.is_undecided, 'values', NULL)) AS difference,
       e.differing_elements, coalesce(e.max_abs_error, c.gap) AS max_abs_error,
       coalesce(e.max_rel_error, c.gap / nullif(c.magnitude, 0)) AS max_rel_error, e.cosine,
       c.is_gradient, c.node_id, c.baseline_node, c.compared_by
FROM chosen AS c
LEFT JOIN internal.value_errors($baseline_id, 'valued', p_rtol := $rtol) AS e USING (candidate_id, blob_id, baseline_blob_id, dtype, atol)
WHERE NOT c.is_undecided OR e.differing_elements > 0
ORDER BY c.position;
