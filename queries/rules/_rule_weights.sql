-- title: The float variables that a forward pass reads, and how they are written

WITH ops AS MATERIALIZED (FROM internal.ops_of($run)),
accesses AS MATERIALIZED (
    SELECT DISTINCT v.variable_id, v.access, v.is_initial, o.op_id, o.op_type, o.graph_id, o.kind
    FROM internal.variable_links AS v JOIN ops AS o USING (op_id)
    WHERE v.run_id = internal.run_named($run)
),
-- An optimizer reads its slots and its learning rate only after the backward pass.
backward AS (SELECT kind, max(op_id) AS op_id, graph_id FROM ops WHERE is_gradient GROUP BY kind, graph_id),
forward_reads AS (
    SELECT a.variable_id, a.op_id
    FROM accesses AS a
    LEFT JOIN backward AS b ON b.kind = a.kind AND b.graph_id IS NOT DISTINCT FROM a.graph_id
    WHERE a.access = 'read' AND a.op_type = 'ReadVariableOp'
      AND (a.op_id < b.op_id OR a.op_id IN (FROM internal.rule_hidden_ops($run)))
),
writes AS (
    SELECT variable_id, list(op_id) AS write_op_ids FROM accesses
    WHERE access = 'write' AND NOT is_initial GROUP BY variable_id
)
SELECT variable_id, list(DISTINCT r.op_id) AS read_op_ids, any_value(w.write_op_ids) AS write_op_ids
FROM forward_reads AS r LEFT JOIN writes AS w USING (variable_id)
GROUP BY variable_id;
