-- title: A column [n, 1] against a vector [n], which silently gives [n, n]
-- use: A rule of `check`. A column that the program made by adding an axis is meant, and spared.
-- needs: rank
-- like: check_dead_units
-- param: run RUN | The run to judge.

WITH operands AS MATERIALIZED (FROM internal.square_operands($run)),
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
likely AS (FROM internal.likely_broadcasts($run, (SELECT list(s) FROM suspects AS s))),
meant AS (FROM internal.meant_broadcasts($run, (SELECT list(o) FROM operands AS o)))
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
