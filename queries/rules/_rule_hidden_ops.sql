-- title: The forward ops whose result goes on into a layer, unlike those of a loss

WITH RECURSIVE forward AS MATERIALIZED (
    SELECT e.op_id, e.op_type, e.source_op_id
    FROM internal.rule_edges($run) AS e
    WHERE e.is_gradient IS NOT true AND e.source_is_gradient IS NOT true
),
hidden(op_id) AS (
    SELECT source_op_id FROM forward WHERE internal.is_layer_op(op_type)
    UNION
    SELECT e.source_op_id FROM hidden JOIN forward AS e USING (op_id)
)
FROM hidden;
