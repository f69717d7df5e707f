-- title: The dataflow of a run, with the types of both ends

WITH ops AS MATERIALIZED (FROM internal.ops_of($run))
SELECT d.op_id, d.position, d.output_slot, d.kind, o.op_type, o.is_gradient, d.source_op_id, d.source_slot,
       s.op_type AS source_type, s.is_gradient AS source_is_gradient
FROM main.dataflow AS d
LEFT JOIN ops AS o USING (op_id)
LEFT JOIN ops AS s ON s.op_id = d.source_op_id
WHERE d.run_id = internal.run_named($run)
  -- A value enters a loop or a branch by a crossing of its own, and not into every result.
  AND NOT (d.position IS NOT NULL AND internal.is_control_flow_op(o.op_type));
