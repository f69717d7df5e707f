-- title: The gradients of those terms of a loss that have a constant factor of 0, while others are trained

SELECT e.op_id
FROM internal.rule_edges($run) AS e JOIN internal.rule_series($run) AS s USING (op_id)
WHERE e.is_gradient AND e.op_type = 'Mul' AND internal.is_constant_op(e.source_type) AND NOT e.source_is_gradient
  AND s.element_count = 1 AND s.last_nonzero_step < 0
  AND EXISTS (FROM internal.rule_series($run) SEMI JOIN internal.rule_gradients($run) USING (op_id, output_slot)
              WHERE last_nonzero_step = last_step);
