-- title: The suspects of `check_broadcast` whose [n, n] the program asks for, or uses as a matrix
-- param: operands ANY | The suspects' rows of `_square_operands`, as a list.

WITH RECURSIVE operands AS MATERIALIZED (SELECT unnest(entry) FROM (SELECT unnest($operands) AS entry)),
edges AS MATERIALIZED (
    SELECT e.*, z.rank AS source_rank, z.element_count AS source_size
    FROM internal.rule_edges($run) AS e
    LEFT JOIN internal.rule_sizes($run) AS z ON z.op_id = e.source_op_id AND z.output_slot = e.source_slot
    WHERE e.is_gradient IS NOT true
),
-- The ops that hold the very elements of an operand, in whatever shape.
copies(op_id, position, n, copy_id, gains_axis) AS (
    SELECT op_id, position, n, unnest(source_op_ids), false FROM operands
    UNION
    SELECT c.op_id, c.position, c.n, e.source_op_id,
           e.op_type = 'ExpandDims' OR e.op_type = 'StridedSlice' AND e.source_rank = 1
    FROM copies AS c JOIN edges AS e ON e.op_id = c.copy_id AND e.position = 0
    WHERE internal.is_reshaping_op(e.op_type) OR e.op_type = 'StridedSlice' AND coalesce(e.source_size = c.n, true)
),
-- The program gave the column its axis, or sets the same elements against each other.
asked_for AS MATERIALIZED (
    SELECT op_id FROM copies JOIN operands USING (op_id, position) WHERE is_column AND gains_axis
    UNION
    SELECT op_id FROM copies GROUP BY op_id, copy_id HAVING count(DISTINCT position) > 1
),
-- What becomes of each other result, for as long as it keeps its size.
results(op_id, n, result_id) AS (
    SELECT op_id, n, op_id FROM operands WHERE op_id NOT IN (FROM asked_for)
    UNION
    SELECT r.op_id, r.n, e.op_id FROM results AS r JOIN edges AS e ON e.source_op_id = r.result_id
    WHERE (e.op_id, r.n * r.n) IN (SELECT (source_op_id, source_size) FROM edges)
),
-- An accident is only ever averaged away. A matrix goes into a product or a softmax, or meets another.
used_as_matrix AS (
    SELECT r.op_id FROM results AS r JOIN edges AS e ON e.source_op_id = r.result_id
    WHERE internal.is_layer_op(e.op_type) OR internal.is_normalizer_op(e.op_type)
    UNION
    SELECT r.op_id FROM results AS r JOIN edges AS e ON e.op_id = r.result_id
    WHERE e.source_size = r.n * r.n AND NOT internal.is_filler_op(e.source_type)
      AND e.source_op_id NOT IN (SELECT result_id FROM results)
)
FROM asked_for UNION FROM used_as_matrix;
