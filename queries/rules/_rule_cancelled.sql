-- title: Gradients whose terms cancel, as for a bias before a softmax or a batch norm

-- The loss does not depend on such a variable, so nothing is lost when it does not learn.
WITH RECURSIVE edges AS MATERIALIZED (FROM internal.rule_edges($run) WHERE is_gradient),
sizes AS MATERIALIZED (
    SELECT op_id, max(last_nonzero_step) AS last_nonzero_step, max(last_step) AS last_step,
           max(peak) AS peak
    FROM internal.rule_series($run)
    GROUP BY op_id
),
cancelled(op_id) AS (
    SELECT e.op_id
    FROM edges AS e
    JOIN sizes AS total USING (op_id)
    JOIN sizes AS terms ON terms.op_id = e.source_op_id
    WHERE internal.is_gradient_sum_op(e.op_type) AND terms.last_nonzero_step = terms.last_step
      AND (total.peak < 1e-4 * terms.peak OR total.last_nonzero_step < total.last_step)
    UNION
    SELECT e.op_id
    FROM cancelled AS c JOIN edges AS e ON e.source_op_id = c.op_id
    WHERE internal.is_reshaping_op(e.op_type)
)
FROM cancelled;
