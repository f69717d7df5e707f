-- title: The suspects of `check_broadcast` whose unseen operand is most likely no matrix
-- param: run RUN | The run.
-- param: suspects ANY | A list of {op_id, n, are_both_seen, seen_ops, unseen_ops}.

-- An argument has no record, and may itself be [n, n].
WITH RECURSIVE suspects AS MATERIALIZED (SELECT unnest(entry) FROM (SELECT unnest($suspects) AS entry)),
edges AS MATERIALIZED (FROM internal.rule_edges($run) WHERE is_gradient IS NOT true),
sizes AS MATERIALIZED (FROM internal.rule_sizes($run)),
-- The ops that the seen operand was computed from.
history(op_id, ancestor_id, depth) AS (
    SELECT op_id, unnest(seen_ops), 0 FROM suspects WHERE NOT are_both_seen
    UNION
    SELECT h.op_id, e.source_op_id, h.depth + 1
    FROM history AS h JOIN edges AS e ON e.op_id = h.ancestor_id WHERE h.depth < 12
),
-- The seen operand comes from a batch, and not from the argument: a prediction against its labels.
independent AS (
    SELECT s.op_id
    FROM suspects AS s JOIN history AS h USING (op_id)
    LEFT JOIN sizes AS z ON z.op_id = h.ancestor_id
    GROUP BY s.op_id
    HAVING bool_or(z.rank >= 2 AND h.depth > 0)
       AND NOT bool_or(list_contains(s.unseen_ops, h.ancestor_id) IS true)
),
-- Some other op takes the argument, and gives more than n elements.
used_as_matrix AS (
    SELECT s.op_id
    FROM suspects AS s JOIN edges AS e ON list_contains(s.unseen_ops, e.source_op_id)
    JOIN sizes AS z ON z.op_id = e.op_id
    WHERE e.op_id NOT IN (SELECT op_id FROM suspects) AND z.element_count > s.n
)
FROM independent EXCEPT FROM used_as_matrix;
