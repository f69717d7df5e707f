-- title: The gradients that reach a variable: the last recorded tensors of a backward pass

WITH RECURSIVE edges AS MATERIALIZED (FROM internal.rule_edges($run)),
recorded AS MATERIALIZED (
    SELECT DISTINCT op_id FROM internal.rule_series($run)
),
-- From every write back through the optimizer, as far as the backward pass.
feeding(op_id, output_slot, is_final) AS (
    SELECT v.op_id, NULL::INTEGER, false
    FROM main.variable_ops AS v
    WHERE v.run_id = internal.run_named($run) AND v.access = 'write'
    UNION
    SELECT e.source_op_id, e.source_slot::INTEGER,
           e.source_is_gradient IS true AND e.source_op_id IN (FROM recorded)
    FROM feeding AS f JOIN edges AS e USING (op_id)
    WHERE NOT f.is_final AND coalesce(e.output_slot = f.output_slot, true)
      AND NOT internal.is_layer_op(if(e.is_gradient, '', e.op_type))
)
SELECT op_id, output_slot FROM feeding WHERE is_final;
