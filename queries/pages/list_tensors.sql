-- title: A page of a run's tensors, in the order in which they were made
-- use: To search the tensors, or to read through them.
-- param: search VARCHAR = NULL | Words that the op's name, type, layer, file:line or source text
--   must all hold.
-- param: step BIGINT = NULL | Only this step.
-- param: nonfinite BOOLEAN = false | Only tensors that hold a NaN or an infinity.
-- param: op_id BIGINT = NULL | Only the outputs of this op.
-- param: execution_id BIGINT = NULL | Only the tensors of this eager op or call.
-- param: top INTEGER = 100 | Most rows to return.
-- param: skip BIGINT = 0 | Rows to leave out before them.
-- param: function VARCHAR = NULL | Only those of this outermost function; - for the code outside any.
-- param: layer_path VARCHAR = NULL | Only those of this layer, and of the layers inside it.
-- param: gradients BOOLEAN = true | Whether to list the tensors of gradients too.
-- column: file_path | The user's file that made the op; for a gradient, its forward op.

-- Only two columns are sorted, so that the last page costs little more than the first.
WITH matching AS MATERIALIZED (
    SELECT t.wall_time, t.tensor_id
    FROM internal.tensors_of($run) AS t
    WHERE ($step IS NULL OR t.step = $step) AND (NOT $nonfinite OR t.has_nonfinite)
      AND ($op_id IS NULL OR t.op_id = $op_id)
      AND ($execution_id IS NULL OR t.execution_id = $execution_id)
      AND ($function IS NULL OR coalesce(t.function_name, '-') = $function) AND ($gradients OR t.is_gradient IS NOT true)
      AND ($layer_path IS NULL OR starts_with(t.layer_path || '/', $layer_path::VARCHAR || '/'))
      AND ($search IS NULL
           OR t.op_id IN (SELECT o.op_id FROM internal.ops_matching($run, $search) AS o))
),
page AS MATERIALIZED (
    SELECT tensor_id FROM matching ORDER BY wall_time, tensor_id LIMIT $top OFFSET $skip
)
SELECT t.tensor_id, t.kind, t.function_name, t.step, t.iteration, t.op_name, t.output_slot,
       t.op_type, t.dtype, t.rank, t.shape, t.element_count, t.has_nonfinite, t.nan_count,
       t.pos_inf_count, t.neg_inf_count, t.min_value, t.max_value, t.value, t.file_path, t.line,
       (SELECT count(*) FROM matching) AS match_count, t.is_gradient, t.layer, t.layer_path, t.phase, t.op_id
FROM internal.placed_tensors($run) AS t
SEMI JOIN page USING (tensor_id)
ORDER BY t.wall_time, t.tensor_id;
