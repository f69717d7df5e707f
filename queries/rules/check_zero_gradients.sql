-- title: A variable's gradient that is zero and stays zero
-- use: A rule of `check`, placed where the gradient is cut off. Terms that cancel are spared, and a
--   loss that has fallen to zero, or one of its terms with a factor of 0, gives an info.
-- needs: zero_count
-- param: min_steps INTEGER = 3 | For how many steps, up to its last.

WITH RECURSIVE ops AS MATERIALIZED (FROM internal.ops_of($run)),
zeros AS MATERIALIZED (FROM internal.rule_series($run) WHERE last_nonzero_step < last_step),
streaks AS MATERIALIZED (
    SELECT op_id, output_slot, lane, any_value(last_nonzero_step) AS last_nonzero_step,
           min(t.tensor_id) FILTER (step > last_nonzero_step) AS tensor_id,
           count(DISTINCT step) FILTER (step > last_nonzero_step) AS step_count
    FROM zeros JOIN internal.rule_tensors($run) AS t USING (op_id, output_slot, lane)
    WHERE t.zero_count = t.element_count
    GROUP BY op_id, output_slot, lane
    -- One that has often been zero and come back, like an expert that waits its turn, may again.
    HAVING step_count >= $min_steps AND 2 * step_count > count(DISTINCT step)
),
edges AS MATERIALIZED (FROM internal.rule_edges($run)),
-- A backward loop starts its sums from zeros, and a branch gives zeros for what it does not use.
fillers AS (
    SELECT source_op_id FROM edges
    WHERE internal.is_filler_op(source_type)
      AND (kind IN ('loop', 'branch') OR internal.is_loop_entry_op(op_type))
    UNION
    SELECT ops.op_id FROM ops JOIN internal.graph_links AS g USING (graph_id)
    WHERE g.run_id = internal.run_named($run) AND g.role = 'branch'
),
blocked AS MATERIALIZED (
    FROM streaks SEMI JOIN internal.rule_gradients($run) USING (op_id, output_slot)
    WHERE op_id NOT IN (FROM fillers)
),
-- The zeros that a Select fills in are no cause: its condition is.
zero_edges AS MATERIALIZED (
    SELECT e.op_id, e.source_op_id
    FROM edges AS e
    WHERE e.source_is_gradient AND e.source_op_id NOT IN (FROM fillers)
      AND e.source_op_id IN (SELECT op_id FROM streaks)
      AND NOT (internal.is_select_op(e.op_type) AND internal.is_filler_op(e.source_type))
),
upstream(gradient_id, op_id) AS (
    SELECT op_id, op_id FROM blocked
    UNION
    SELECT u.gradient_id, e.source_op_id FROM upstream AS u JOIN zero_edges AS e USING (op_id)
),
-- Of the zero gradients behind each, the one that was made first is where it is cut off.
cuts AS (
    SELECT b.op_id AS gradient_id, b.output_slot, b.lane, any_value(b.step_count) AS step_count,
           any_value(b.last_nonzero_step) AS last_nonzero_step,
           arg_min(s.tensor_id, (s.op_id, s.lane)) AS tensor_id, min(s.op_id) AS op_id
    FROM blocked AS b
    JOIN upstream AS u ON u.gradient_id = b.op_id
    JOIN streaks AS s ON s.op_id = u.op_id
    GROUP BY b.op_id, b.output_slot, b.lane
),
spent_losses AS (
    SELECT z.op_id, z.last_nonzero_step
    FROM zeros AS z JOIN ops USING (op_id)
    WHERE internal.is_total_op(ops.op_type) AND NOT ops.is_gradient AND z.element_count = 1
      AND z.last_nonzero_step >= 0
),
found AS (
    SELECT c.tensor_id, count(*) AS gradient_count, min(c.step_count) AS step_count,
           bool_and(c.last_nonzero_step >= 0 AND EXISTS (
               FROM spent_losses AS l
               WHERE l.op_id < c.op_id AND l.last_nonzero_step <= c.last_nonzero_step)) AS is_spent,
           bool_and(c.op_id IN (FROM internal.unweighted_terms($run))) AS is_unweighted
    FROM cuts AS c JOIN ops USING (op_id)
    WHERE NOT internal.is_gradient_sum_op(ops.op_type)
    GROUP BY c.tensor_id
)
SELECT p.*, if(f.is_spent OR f.is_unweighted, 'info', 'warning') AS severity,
       format('The gradient is zero from here back, and {} none in the last {:,} steps. ',
              if(f.gradient_count = 1, 'one variable gets', format('{} variables get', f.gradient_count)),
              f.step_count)
       || CASE WHEN f.is_spent THEN 'A loss has fallen to zero, so there may be nothing left to learn.'
               WHEN f.is_unweighted THEN 'This term of the loss has a constant factor of 0.'
               ELSE 'Look for an op without a slope (sign, a clip at its bound, a dead or saturated '
                    || 'activation) or a factor that is always zero.' END AS message
FROM found AS f JOIN internal.rule_places($run) AS p USING (tensor_id)
QUALIFY row_number() OVER (PARTITION BY p.op_name, p.file_path, p.line ORDER BY severity DESC, p.step, tensor_id) = 1
ORDER BY p.step, tensor_id;
