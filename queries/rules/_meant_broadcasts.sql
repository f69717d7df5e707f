-- title: The ops that give [n, n] in one of the ways in which programs do so on purpose
-- param: run RUN | The run.
-- param: operands ANY | The rows of `_square_operands`, as a list.

WITH operands AS MATERIALIZED (SELECT unnest(entry) FROM (SELECT unnest($operands) AS entry)),
edges AS MATERIALIZED (FROM internal.rule_edges($run) WHERE is_gradient IS NOT true),
-- x[:, None] - y
with_added_axis AS (
    SELECT o.op_id
    FROM operands AS o JOIN edges AS e ON list_contains(o.source_op_ids, e.op_id) AND e.position = 0
    LEFT JOIN internal.rule_sizes($run) AS z ON z.op_id = e.source_op_id
    WHERE o.is_column AND (e.op_type = 'ExpandDims' OR e.op_type = 'StridedSlice' AND z.rank = 1)
),
-- reshape(x) - x, or reshape(x) - reshape(x)
against_itself AS (
    SELECT o.op_id
    FROM operands AS o
    JOIN edges AS e ON list_contains(o.source_op_ids, e.op_id) AND e.position = 0
    JOIN operands AS other ON other.op_id = o.op_id AND other.position <> o.position
    WHERE (internal.is_reshaping_op(e.op_type) OR e.op_type = 'StridedSlice') AND (
        list_contains(other.source_op_ids, e.source_op_id) OR EXISTS (
            FROM edges AS twin
            WHERE twin.source_op_id = e.source_op_id AND list_contains(other.source_op_ids, twin.op_id)
              AND internal.is_reshaping_op(twin.op_type) AND internal.is_reshaping_op(e.op_type)))
),
-- The sum in |a|² + |b|² - 2ab, which goes on to meet a matrix product.
pairwise_distances AS (
    SELECT e.source_op_id AS op_id
    FROM edges AS e JOIN operands AS o USING (op_id)
    JOIN edges AS product ON list_contains(o.source_op_ids, product.op_id)
    WHERE o.position <> e.position AND o.is_square AND e.source_type IN ('Add', 'AddV2')
      AND (internal.is_layer_op(product.op_type) OR internal.is_layer_op(product.source_type))
)
FROM with_added_axis UNION FROM against_itself UNION FROM pairwise_distances;
