-- title: The tensors that a tensor leads to, or comes from, each by a shortest way
-- param: start BIGINT | The tensor.
-- param: direction INTEGER | 1 is downstream, and -1 upstream.
-- param: depth INTEGER | Most edges to follow.
-- param: steps INTEGER | How many steps away to look.

WITH RECURSIVE edges AS MATERIALIZED (
    FROM internal.edges_around($run, $start, greatest(-$direction * $steps, 0), greatest($direction * $steps, 0))
    WHERE direction = $direction
),
reached(depth, tensor_id) AS (
    SELECT 0, if(count(*) = 0, error(concat('run ', $run, ' has no tensor ', $start)), $start::BIGINT)
    FROM internal.tensors_of($run) WHERE tensor_id = $start
    UNION
    SELECT r.depth + 1, e.far FROM reached AS r JOIN edges AS e ON e.near = r.tensor_id
    WHERE r.depth < $depth
),
found AS (SELECT min(depth) AS depth, tensor_id FROM reached GROUP BY tensor_id),
-- For each tensor, one edge from a tensor that is one nearer to the start.
ways AS (
    SELECT f.depth, f.tensor_id, e.near, e.position, e.kind, e.basis
    FROM found AS f
    LEFT JOIN (SELECT * FROM edges JOIN found ON tensor_id = near) AS e
        ON e.far = f.tensor_id AND e.depth = f.depth - 1
    QUALIFY row_number() OVER (PARTITION BY f.tensor_id ORDER BY e.near, e.position, e.kind) = 1
)
SELECT w.depth, t.op_type, t.op_name, t.step, t.iteration, t.file_path, t.line, t.has_nonfinite,
       t.nan_count, t.pos_inf_count + t.neg_inf_count AS inf_count, t.value, w.kind, w.basis,
       w.position, t.function_name, t.device_name, t.code, t.tensor_id, w.near AS via_tensor_id
FROM ways AS w JOIN internal.placed_tensors($run) AS t USING (tensor_id)
ORDER BY w.depth, w.near, w.position, t.tensor_id;
