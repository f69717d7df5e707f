-- title: A column [n, 1] against a vector [n], which silently gives [n, n]
-- use: A rule of `check`. An axis added on purpose, and a result used as a matrix, are spared.
-- needs: rank

WITH RECURSIVE operands AS MATERIALIZED (FROM internal.square_operands($run)),
-- One operand is a column and the other a vector, as far as they were seen.
suspects AS MATERIALIZED (
    SELECT op_id, n, tensor_id, count(*) FILTER (is_seen) = 2 AS are_both_seen,
           bool_or(is_column) AS has_column,
           flatten(list(source_op_ids) FILTER (is_seen)) AS seen_ops,
           flatten(list(source_op_ids) FILTER (NOT is_seen)) AS unseen_ops
    FROM operands
    GROUP BY ALL
    HAVING NOT bool_or(is_square) AND bool_and(is_column OR is_vector OR NOT is_seen)
       AND (NOT are_both_seen OR has_column AND bool_or(is_vector))
),
edges AS MATERIALIZED (FROM internal.rule_edges($run) WHERE is_gradient IS NOT true),
sizes AS MATERIALIZED (FROM internal.rule_sizes($run)),
-- An argument has no record, and may itself be [n, n]. The ops behind the other operand give a hint.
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
matrix_arguments AS (
    SELECT s.op_id
    FROM suspects AS s JOIN edges AS e ON list_contains(s.unseen_ops, e.source_op_id)
    JOIN sizes AS z ON z.op_id = e.op_id
    WHERE e.op_id NOT IN (SELECT op_id FROM suspects) AND z.element_count > s.n
),
likely AS (FROM independent EXCEPT FROM matrix_arguments),
meant AS (
    FROM internal.meant_broadcasts($run, (SELECT list(o) FROM operands AS o SEMI JOIN suspects USING (op_id)))
)
SELECT p.*, 'warning' AS severity,
       format('{0} and gives [{1}, {1}]: each row meets every other. If that is not meant, give both '
              || 'operands one shape with tf.squeeze or tf.reshape.',
              CASE WHEN s.are_both_seen THEN format('It takes [{0}, 1] and [{0}]', s.n)
                   WHEN s.has_column THEN format('It takes [{0}, 1] and an unrecorded operand, most likely [{0}],', s.n)
                   ELSE format('It takes [{0}] and an unrecorded operand, most likely [{0}, 1],', s.n)
              END, s.n) AS message
FROM suspects AS s JOIN internal.rule_places($run) AS p USING (tensor_id)
WHERE (s.are_both_seen OR s.op_id IN (FROM likely)) AND s.op_id NOT IN (FROM meant)
QUALIFY row_number() OVER (PARTITION BY p.op_name, p.file_path, p.line ORDER BY p.step, tensor_id) = 1
ORDER BY p.step, tensor_id;
