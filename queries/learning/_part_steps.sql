-- title: What each part held in each step in which it was finite

SELECT p.part_id, t.step, min(t.tensor_id) AS tensor_id, arg_min(t.shape, t.tensor_id) AS shape,
       max(t.element_count) AS element_count, sum(t.element_count) AS total,
       sum(t.zero_count) AS zero_count, min(t.min_value) AS min_value, max(t.max_value) AS max_value,
       sum(t.mean * t.element_count) / total AS step_mean,
       sum((greatest(t.variance, 0) + t.mean * t.mean) * t.element_count) / total AS mean_square,
       avg(greatest(t.variance, 0)) AS variance,
       bit_xor(hash(t.iteration, t.blob_id, t.mean, t.variance, t.projection)) AS digest
FROM internal.op_tensors AS t
JOIN internal.part_links AS p USING (run_id, op_id, output_slot, lane)
WHERE run_id = $run_id AND t.mean IS NOT NULL AND t.has_nonfinite IS NOT true
GROUP BY p.part_id, t.step;
