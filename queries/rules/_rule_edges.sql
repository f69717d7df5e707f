-- title: The edges of a run that the rules follow

SELECT op_id, position, output_slot, kind, op_type, is_gradient, source_op_id, source_slot,
       source_op_type AS source_type, source_is_gradient
FROM internal.op_edges($run)
-- A value enters a loop or a branch by a crossing of its own, and not into every result.
WHERE NOT (position IS NOT NULL AND internal.is_control_flow_op(op_type));
