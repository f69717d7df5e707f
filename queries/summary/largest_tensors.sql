-- title: The op outputs with the most elements, each at its largest
-- use: To find what fills the memory, or a broadcast that nobody meant.
-- needs: element_count
-- param: top INTEGER = 20 | Most rows to return.

WITH largest AS (
    SELECT arg_min(t.tensor_id, (-t.element_count, t.tensor_id)) AS tensor_id
    FROM internal.tensors_of($run) AS t
    WHERE t.element_count IS NOT NULL
    GROUP BY t.op_id, t.op_name, t.output_slot
    ORDER BY max(t.element_count) DESC, 1
    LIMIT $top
)
SELECT t.op_name, t.output_slot, t.element_count, t.dtype, t.shape, t.step, t.file_path, t.line,
       t.code, t.tensor_id
FROM internal.tensors_of($run) AS t SEMI JOIN largest USING (tensor_id)
ORDER BY t.element_count DESC, t.tensor_id;
