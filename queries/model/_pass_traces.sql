-- title: The traces of a stretch of a run, each with its pass and its turn

-- A pass is one call, or where there is none, one step. A turn counts an op's traces within it.
SELECT t.tensor_id, t.wall_time, t.execution_id, t.step, t.has_nonfinite, s.op_id, s.output_slot,
       coalesce(t.execution_id, -2 - t.step, -1) AS pass,
       if(t.execution_id IS NULL AND t.step IS NOT NULL, t.iteration,
          row_number() OVER (ORDER BY s.op_id, s.output_slot, pass, t.tensor_id)
          - rank() OVER (ORDER BY s.op_id, s.output_slot, pass)) AS turn,
       hash(t.nan_count > 0, t.pos_inf_count > 0, t.neg_inf_count > 0) AS kinds,
       hash(t.has_nonfinite, t.element_count, t.nan_count, t.pos_inf_count, t.neg_inf_count,
            t.neg_count, t.zero_count, t.min_value, t.max_value, t.blob_id) AS summary
FROM internal.traces AS t JOIN internal.site_links AS s USING (site_id)
WHERE t.run_id = $run_id AND s.run_id = $run_id AND t.wall_time BETWEEN $since AND $until;
