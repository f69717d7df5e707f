-- title: The tensors of a run, with no more than the rules compute on

-- A loop over layers runs one eager op for each of them in a step: `lane` keeps them apart.
WITH seen AS (
    SELECT s.op_id, s.output_slot, 0 AS lane, t.step, t.tensor_id, t.dtype, t.rank, t.element_count,
           t.zero_count, t.has_nonfinite, t.min_value, t.max_value, t.mean, t.variance, t.blob_id
    FROM internal.traces AS t JOIN internal.site_links AS s USING (site_id)
    WHERE t.run_id = internal.run_named($run) AND s.run_id = internal.run_named($run)
    UNION ALL
    SELECT k.op_id, t.position, k.iteration, k.step, t.tensor_id, t.dtype, t.rank, t.element_count,
           t.zero_count, t.has_nonfinite, t.min_value, t.max_value, t.mean, t.variance, t.blob_id
    FROM internal.outputs AS t JOIN internal.execution_links AS k USING (execution_id)
    WHERE t.run_id = internal.run_named($run) AND k.run_id = internal.run_named($run)
)
SELECT *, greatest(abs(min_value), abs(max_value)) AS magnitude,
       sqrt(greatest(variance, 0) + mean * mean) AS rms
FROM seen;
