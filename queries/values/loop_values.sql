-- title: The values at each iteration of a loop
-- use: To look inside a while_loop, a scan, or a Python loop within an eager step.
-- needs: blob_id or mean
-- param: op VARCHAR = NULL | The op's name. Default: every op of a loop, but for constants.
-- param: line INTEGER = NULL | Only ops made at this line.
-- param: file VARCHAR = NULL | Only ops made in this file.
-- param: step BIGINT = NULL | Only this step.
-- param: max_elements INTEGER = 16 | The largest tensor whose elements are listed.
-- column: elements | The elements of a small tensor, row-major.

WITH chosen AS (
    SELECT t.*
    FROM internal.tensors_of($run) AS t
    LEFT JOIN main.graphs AS g USING (run_id, graph_id)
    WHERE internal.is_op(t.op_name, $op) AND internal.is_file(t.file_path, $file)
      AND ($line IS NULL OR t.line = $line)
      AND ($op IS NOT NULL OR t.op_type IS DISTINCT FROM 'Const')
      -- The condition takes each loop variable too.
      AND NOT EXISTS (FROM internal.call_links AS c
                      WHERE c.run_id = t.run_id AND c.callee_graph_id = t.graph_id
                        AND c.part = 'cond' AND t.op_type = 'Placeholder')
    -- Loops of Python and of TensorFlow 1 have no graph, and show only by repetition.
    QUALIFY $op IS NOT NULL OR g.role = 'loop' OR max(t.iteration) OVER (PARTITION BY t.op_id) > 0
)
SELECT t.step, t.iteration, t.op_name, t.output_slot, t.value,
       internal.elements(t.dtype, b.content) AS elements, t.shape, t.min_value, t.max_value, t.mean,
       t.has_nonfinite, t.file_path, t.line, t.tensor_id
FROM chosen AS t
LEFT JOIN internal.blobs AS b
    ON b.run_id = t.run_id AND b.blob_id = if(t.element_count <= $max_elements, t.blob_id, NULL)
WHERE $step IS NULL OR t.step = $step
ORDER BY t.function_name, t.step, t.iteration, t.wall_time, t.tensor_id;
