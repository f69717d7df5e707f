-- title: A column [n, 1] against a vector [n], which silently gives [n, n]
-- use: A rule of `check`. A column that the program made by adding an axis is meant, and spared.
-- needs: rank
-- like: check_dead_units
-- param: run RUN | The run to judge.

WITH RECURSIVE edges AS MATERIALIZED (FROM internal.rule_edges($run) WHERE is_gradient IS NOT true),
sizes AS MATERIALIZED (
    SELECT DISTINCT op_id, output_slot, rank, element_count
    FROM internal.rule_tensors($run) WHERE rank IS NOT NULL
),
squares AS MATERIALIZED (FROM internal.rule_square_ops($run)),
-- An operand's shape is that of the nearest tensor with a record.
sources(op_id, position, source_op_id, source_slot) AS (
    SELECT op_id, e.position, e.source_op_id, e.source_slot FROM squares JOIN edges AS e USING (op_id)
    UNION
    SELECT s.op_id, s.position, e.source_op_id, e.source_slot
    FROM sources AS s JOIN edges AS e ON e.op_id = s.source_op_id
    WHERE (e.position IS NULL OR e.op_type = 'Identity') AND e.op_id NOT IN (SELECT op_id FROM sizes)
      AND coalesce(e.output_slot = s.source_slot, true)
),
operands AS MATERIALIZED (
    SELECT s.op_id, s.position, bool_or(z.rank = 2 AND z.element_count = q.n) AS is_column,
           bool_or(z.rank = 1 AND z.element_count = q.n) AS is_vector,
           bool_or(z.element_count = q.n * q.n) AS is_square, count(z.rank) > 0 AS is_seen,
           list(DISTINCT s.source_op_id) AS source_op_ids
    FROM sources AS s JOIN squares AS q USING (op_id)
    LEFT JOIN sizes AS z ON z.op_id = s.source_op_id AND z.output_slot = s.source_slot
    GROUP BY s.op_id, s.position
),
suspects AS MATERIALIZED (
    SELECT q.op_id, q.op_type, q.n, q.tensor_id, count(*) FILTER (is_seen) = 2 AS are_both_seen,
           bool_or(is_column) AS has_column,
           flatten(list(source_op_ids) FILTER (is_column)) AS column_ops,
           flatten(list(source_op_ids) FILTER (is_seen)) AS seen_ops,
           flatten(list(source_op_ids) FILTER (NOT is_seen)) AS unseen_ops
    FROM squares AS q JOIN operands USING (op_id)
    GROUP BY ALL
    HAVING NOT bool_or(is_square) AND bool_and(is_column OR is_vector OR NOT is_seen)
       AND (NOT are_both_seen OR has_column AND bool_or(is_vector))
),
history(op_id, ancestor_id, depth) AS (
    SELECT op_id, unnest(seen_ops), 0 FROM suspects WHERE NOT are_both_seen
    UNION
    SELECT h.op_id, e.source_op_id, h.depth + 1
    FROM history AS h JOIN edges AS e ON e.op_id = h.ancestor_id WHERE h.depth < 12
),
-- An argument has no record, and may itself be [n, n]. It is not, if the other operand was computed
-- from a batch but not from it, and nothing else treats it as a matrix.
likely AS (
    SELECT s.op_id
    FROM suspects AS s JOIN history AS h USING (op_id)
    LEFT JOIN sizes AS z ON z.op_id = h.ancestor_id
    GROUP BY s.op_id
    HAVING bool_or(z.rank >= 2 AND h.depth > 0) AND NOT bool_or(list_contains(s.unseen_ops, h.ancestor_id) IS true)
    EXCEPT
    SELECT s.op_id
    FROM suspects AS s JOIN edges AS e ON list_contains(s.unseen_ops, e.source_op_id)
    JOIN sizes AS z ON z.op_id = e.op_id
    WHERE e.op_id NOT IN (SELECT op_id FROM suspects) AND z.element_count > s.n
),
-- x[:, None] - y, x against itself reshaped, and the |a|² + |b|² - 2ab of pairwise distances.
meant AS (
    SELECT s.op_id
    FROM suspects AS s JOIN edges AS e ON list_contains(s.column_ops, e.op_id) AND e.position = 0
    LEFT JOIN sizes AS z ON z.op_id = e.source_op_id
    WHERE e.op_type = 'ExpandDims' OR e.op_type = 'StridedSlice' AND z.rank = 1
    UNION
    SELECT s.op_id
    FROM suspects AS s JOIN operands AS o USING (op_id)
    JOIN edges AS e ON list_contains(o.source_op_ids, e.op_id) AND e.position = 0
    JOIN operands AS other ON other.op_id = o.op_id AND other.position <> o.position
    WHERE (internal.is_reshaping(e.op_type) OR e.op_type = 'StridedSlice') AND (
        list_contains(other.source_op_ids, e.source_op_id) OR EXISTS (
            FROM edges AS twin
            WHERE twin.source_op_id = e.source_op_id AND list_contains(other.source_op_ids, twin.op_id)
              AND internal.is_reshaping(twin.op_type) AND internal.is_reshaping(e.op_type)))
    UNION
    SELECT e.source_op_id
    FROM edges AS e JOIN operands AS o USING (op_id)
    JOIN edges AS product ON list_contains(o.source_op_ids, product.op_id)
    JOIN suspects AS s ON s.op_id = e.source_op_id
    WHERE o.position <> e.position AND o.is_square AND s.op_type IN ('Add', 'AddV2')
      AND (internal.is_layer(product.op_type) OR internal.is_layer(product.source_type))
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
