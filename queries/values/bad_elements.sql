-- title: The indices of the NaN and infinite elements of tensors, earliest first
-- use: To find the example, feature or unit that went bad.
-- needs: blob_id
-- param: tensor_id BIGINT = NULL | Only this tensor.
-- param: op VARCHAR = NULL | Only outputs of this op.
-- param: step BIGINT = NULL | Only this step.
-- param: top INTEGER = 100 | Most rows to return.
-- column: indices | The element's index along each dimension, from 0. NULL for a bad tensor whose
--   value is complex or was not recorded.
-- column: flat_index | Its place in row-major order, from 0.
-- column: element | NaN, Infinity or -Infinity.

WITH bad AS MATERIALIZED (
    SELECT t.*
    FROM internal.tensors_of($run) AS t
    WHERE t.has_nonfinite AND internal.is_op(t.op_name, $op)
      AND ($tensor_id IS NULL OR t.tensor_id = $tensor_id) AND ($step IS NULL OR t.step = $step)
    ORDER BY t.wall_time, t.tensor_id
    LIMIT $top
),
-- Decoding is the costly part, so it stops at the tensor that fills the answer.
needed AS MATERIALIZED (
    SELECT *
    FROM bad
    QUALIFY coalesce(sum(if(dtype LIKE 'complex%', 1, nan_count + pos_inf_count + neg_inf_count))
        OVER (ORDER BY wall_time, tensor_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) < $top
),
found AS (
    SELECT t.*, unnest(coalesce(list_filter(
        list_transform(internal.elements(t.dtype, b.content), lambda x, i: {'place': i - 1, 'number': x}),
        lambda e: NOT isfinite(e.number))[:$top], [NULL])) AS e
    FROM needed AS t LEFT JOIN internal.blobs AS b USING (run_id, blob_id)
)
SELECT f.step, f.iteration, f.op_name, internal.unravel(f.e.place, f.shape) AS indices,
       f.e.place AS flat_index, f.e.number AS element, f.shape, f.file_path, f.line, f.tensor_id
FROM found AS f
ORDER BY f.wall_time, f.tensor_id, flat_index
LIMIT $top;
