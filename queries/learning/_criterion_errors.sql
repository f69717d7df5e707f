-- title: The error of each criterion in each traced step, and that of the best constant guess

SELECT c.part_id, c.is_in_training, e.step,
       CASE WHEN p.op_type = 'Sub' THEN e.mean_square
            WHEN c.task = 'categorical' AND NOT internal.is_cross_entropy_op(p.op_type)
                THEN abs(e.step_mean) * e.shape[-1]
            ELSE abs(e.step_mean) END AS error,
       nullif(CASE
           WHEN c.is_weighted THEN NULL
           WHEN c.task = 'values' THEN t.variance
           WHEN c.task <> 'binary' THEN ln(greatest(s.shape[-1], 1))
           -- Soft targets leave an error that no model can remove.
           WHEN t.is_whole AND t.min_value = 0 AND t.max_value = 1 AND abs(t.variance - t.mean * (1 - t.mean)) < 1e-4
               THEN -t.mean * ln(t.mean) - (1 - t.mean) * ln(1 - t.mean)
       END, 0) AS chance
FROM internal.criterion_links AS c
JOIN internal.part_links AS p USING (run_id, part_id)
JOIN internal.part_steps($run_id) AS e ON e.part_id = c.error_part_id
LEFT JOIN internal.figure_links AS t ON (t.run_id, t.part_id) = (c.run_id, c.target_part_id)
LEFT JOIN internal.figure_links AS s ON (s.run_id, s.part_id) = (c.run_id, c.scores_part_id)
WHERE c.run_id = $run_id AND c.task <> 'margin';
