-- title: A gradient that fades, layer by layer, on its way back to a variable
-- use: A rule of `check`. Gradients that are all small, or small after a single layer, are spared.
-- needs: max_value
-- param: max_ratio DOUBLE = 0.0001 | Its size over that of the largest gradient must be below this.
-- param: min_steps INTEGER = 3 | The steps that the run must have. The later half of them count.

WITH RECURSIVE edges AS MATERIALIZED (FROM internal.rule_edges($run)),
series AS MATERIALIZED (FROM internal.rule_series($run)),
gradients AS (
    SELECT s.*, o.graph_id, (s.first_step + s.last_step) // 2 AS middle_step
    FROM series AS s
    SEMI JOIN internal.rule_gradients($run) USING (op_id, output_slot)
    JOIN internal.ops_of($run) AS o USING (op_id)
    WHERE s.op_id NOT IN (FROM internal.rule_cancelled($run))
),
sizes AS MATERIALIZED (
    SELECT g.graph_id, min(t.tensor_id) FILTER (t.step >= g.middle_step) AS tensor_id, op_id, g.peak,
           max(t.rms) FILTER (t.step >= g.middle_step) AS size
    FROM gradients AS g JOIN internal.rule_tensors($run) AS t USING (op_id, output_slot, lane)
    GROUP BY g.graph_id, op_id, output_slot, lane, g.peak
    HAVING count(DISTINCT t.step) >= $min_steps AND size > 0
),
weights(op_id) AS (
    SELECT source_op_id FROM edges WHERE internal.is_read_op(source_type)
    UNION
    SELECT e.op_id FROM weights AS w JOIN edges AS e ON e.source_op_id = w.op_id
    WHERE internal.is_reshaping_op(e.op_type)
),
-- The ops in which a gradient passes through the weights of a layer, and on to the layer before.
handovers AS MATERIALIZED (
    SELECT e.op_id, min(s.peak) AS peak
    FROM edges AS e JOIN series AS s USING (op_id)
    WHERE e.is_gradient AND internal.is_layer_op(e.op_type) AND e.source_op_id IN (FROM weights)
    GROUP BY e.op_id
),
way_back(tensor_id, op_id) AS (
    SELECT tensor_id, op_id FROM sizes WHERE size < $max_ratio * (SELECT max(size) FROM sizes)
    UNION
    SELECT w.tensor_id, e.source_op_id
    FROM way_back AS w ANTI JOIN handovers USING (op_id) JOIN edges AS e USING (op_id)
    WHERE e.source_is_gradient
),
-- One that is far smaller than what the last layer handed it has not faded along a chain of layers.
-- It lies in a side branch, as the queries and keys of a fresh attention do, and learns all the same.
side_branches AS (
    SELECT w.tensor_id
    FROM way_back AS w JOIN handovers AS h USING (op_id) JOIN sizes AS s USING (tensor_id)
    GROUP BY w.tensor_id
    HAVING bool_and(s.peak < 0.01 * h.peak)
),
-- A backward pass makes its gradients from the last layer to the first. Where they fade, one after
-- another is smaller than all before it.
ladder AS (
    SELECT *, max(size) OVER earlier AS largest, size < 0.7 * min(size) OVER earlier AS is_rung
    FROM sizes ANTI JOIN side_branches USING (tensor_id)
    WINDOW earlier AS (PARTITION BY graph_id ORDER BY if(graph_id IS NULL, tensor_id, op_id)
                       ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),
faded AS (
    SELECT arg_min(tensor_id, size) FILTER (size < $max_ratio * largest) AS tensor_id,
           min(size) AS smallest, arg_min(largest, size) AS biggest,
           count(*) FILTER (size < $max_ratio * largest) AS gradient_count
    FROM ladder
    GROUP BY graph_id
    HAVING gradient_count > 0
       AND count(DISTINCT floor(log10(largest / size))) FILTER (is_rung) >= 0.75 * log10(biggest / smallest)
)
SELECT p.*, 'warning' AS severity,
       format('The gradient fades on its way back, from {:.2g} in later layers to {:.2g} here (root '
              || 'mean square), so {} almost none. Use ReLU-like activations, residual connections or '
              || 'normalisation, or larger initial weights.',
              f.biggest, f.smallest,
              if(f.gradient_count = 1, 'one variable gets', format('{} variables get', f.gradient_count))) AS message
FROM faded AS f JOIN internal.rule_places($run) AS p USING (tensor_id)
QUALIFY row_number() OVER (PARTITION BY p.file_path, p.line ORDER BY p.step, tensor_id) = 1
ORDER BY p.step, tensor_id;
