-- title: For each elementwise op that gives [n, n], whether its operands are [n, 1], [n], [n, n] or unseen

WITH RECURSIVE edges AS MATERIALIZED (FROM internal.rule_edges($run) WHERE is_gradient IS NOT true),
sizes AS MATERIALIZED (FROM internal.rule_sizes($run)),
candidates AS (
    SELECT op_id FROM internal.ops_of($run) WHERE NOT is_gradient AND internal.is_broadcasting_op(op_type)
),
-- Those that only ever give [n, n]. Rank and size serve for the shape, so FULL_HEALTH can be judged.
squares AS MATERIALIZED (
    SELECT op_id, round(sqrt(arg_min(element_count, tensor_id)))::BIGINT AS n, min(tensor_id) AS tensor_id
    FROM internal.rule_tensors($run) SEMI JOIN candidates USING (op_id)
    WHERE rank IS NOT NULL AND element_count > 1
    GROUP BY op_id
    HAVING bool_and(rank = 2 AND sqrt(element_count) % 1 = 0)
),
-- An operand's shape is that of the nearest tensor with a record.
sources(op_id, position, source_op_id, source_slot) AS (
    SELECT op_id, e.position, e.source_op_id, e.source_slot FROM squares JOIN edges AS e USING (op_id)
    UNION
    SELECT s.op_id, s.position, e.source_op_id, e.source_slot
    FROM sources AS s JOIN edges AS e ON e.op_id = s.source_op_id
    WHERE (e.position IS NULL OR e.op_type = 'Identity') AND e.op_id NOT IN (SELECT op_id FROM sizes)
      AND coalesce(e.output_slot = s.source_slot, true)
)
SELECT s.op_id, q.n, q.tensor_id, s.position,
       bool_or(z.rank = 2 AND z.element_count = q.n) AS is_column,
       bool_or(z.rank = 1 AND z.element_count = q.n) AS is_vector,
       bool_or(z.element_count = q.n * q.n) AS is_square,
       count(z.rank) > 0 AS is_seen,
       list(DISTINCT s.source_op_id) AS source_op_ids
FROM sources AS s JOIN squares AS q USING (op_id)
LEFT JOIN sizes AS z ON z.op_id = s.source_op_id AND z.output_slot = s.source_slot
GROUP BY ALL;
