-- title: A gradient that fades, layer by layer, on its way back to a variable
-- use: A rule of `check`. Gradients that are all small, or small after a single layer, are spared.
-- needs: max_value
-- like: check_dead_units
-- param: run RUN | The run to judge.
-- param: max_ratio DOUBLE = 0.0001 | Its size over that of the largest gradient must be below this.
-- param: min_steps INTEGER = 3 | The steps that the run must have. The later half of them count.

WITH RECURSIVE backward AS MATERIALIZED (FROM internal.rule_edges($run) WHERE is_gradient),
-- The queries and keys of a fresh attention layer get tiny gradients, and learn well all the same.
attention(op_id, depth) AS (
    SELECT op_id, 0 FROM backward
    WHERE source_type = 'Softmax' AND source_op_id IN (FROM internal.rule_hidden_ops($run))
    UNION
    SELECT e.op_id, a.depth + 1
    FROM attention AS a JOIN backward AS e ON e.source_op_id = a.op_id WHERE a.depth < 14
),
gradients AS (
    SELECT s.op_id, s.output_slot, s.lane, o.graph_id, (s.first_step + s.last_step) // 2 AS middle_step
    FROM internal.rule_series($run) AS s
    SEMI JOIN internal.rule_gradients($run) USING (op_id, output_slot)
    JOIN internal.ops_of($run) AS o USING (op_id)
    WHERE s.op_id NOT IN (FROM internal.rule_cancelled($run))
      AND s.op_id NOT IN (SELECT op_id FROM attention)
),
sizes AS MATERIALIZED (
    SELECT g.graph_id, min(t.tensor_id) FILTER (t.step >= g.middle_step) AS tensor_id, op_id,
           max(t.rms) FILTER (t.step >= g.middle_step) AS size
    FROM gradients AS g JOIN internal.rule_tensors($run) AS t USING (op_id, output_slot, lane)
    GROUP BY g.graph_id, op_id, output_slot, lane
    HAVING count(DISTINCT t.step) >= $min_steps AND size > 0
),
-- A backward pass makes its gradients from the last layer to the first. Where they fade, one after
-- another is smaller than all before it.
ladder AS (
    SELECT *, max(size) OVER earlier AS largest, size < 0.7 * min(size) OVER earlier AS is_rung
    FROM sizes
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
