-- title: Every edge within two of a tensor, in both directions
-- use: To draw a tensor's surroundings. upstream and downstream go further.
-- like: upstream
-- param: steps INTEGER = 2 | How many steps away to look, as for the last write of a variable.
-- column: depth | Edges from the tensor: negative towards its sources, positive towards its uses.
-- column: file_path | The user's file; for a gradient op, that of its forward op.

WITH edges AS MATERIALIZED (FROM internal.edges_around($run, $tensor_id, $steps, $steps)),
nearest AS (FROM edges WHERE near = $tensor_id),
found AS MATERIALIZED (
    SELECT direction AS depth, * FROM nearest
    UNION ALL
    SELECT 2 * e.direction, e.*
    FROM edges AS e SEMI JOIN nearest AS n ON n.far = e.near AND n.direction = e.direction
)
SELECT f.depth, t.tensor_id, f.near AS via_tensor_id, f.kind, f.basis, f.position, t.op_type,
       t.op_name, t.step, t.iteration, t.file_path, t.line, t.element_count, t.has_nonfinite,
       t.nan_count, t.pos_inf_count, t.neg_inf_count, t.is_gradient, t.layer
FROM found AS f
JOIN internal.placed_tensors($run) AS t ON t.tensor_id = f.far
ORDER BY f.depth, f.near, f.position, t.tensor_id;
