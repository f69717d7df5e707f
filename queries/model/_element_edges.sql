-- title: The edges from the functions of a tf.data pipeline to what follows them, in a whole run

-- No record says which elements went where. Unless they were shuffled or dropped, a batch holds the
-- next so many, as its size tells.
WITH feeds AS (FROM internal.feed_links WHERE run_id = $run_id AND purpose = 'element'),
ends AS (
    SELECT op_id, output_slot FROM feeds UNION SELECT source_op_id, source_slot FROM feeds
),
counted AS (
    SELECT t.tensor_id, t.op_id, t.output_slot, coalesce(t.element_count, 1) AS size,
           sum(size) OVER (PARTITION BY t.op_id, t.output_slot ORDER BY t.step, t.tensor_id) AS so_far
    FROM main.tensors AS t SEMI JOIN ends USING (op_id, output_slot) WHERE t.run_id = $run_id
)
SELECT t.tensor_id, 0 AS position, s.tensor_id AS source_tensor_id, s.kind, s.basis
FROM (
    SELECT c.tensor_id, c.so_far, f.op_id, f.output_slot, f.kind, f.basis
    FROM counted AS c JOIN feeds AS f ON f.source_op_id = c.op_id AND f.source_slot = c.output_slot
) AS s
ASOF JOIN counted AS t ON t.op_id = s.op_id AND t.output_slot = s.output_slot AND t.so_far >= s.so_far;
