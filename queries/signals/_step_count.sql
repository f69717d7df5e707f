-- title: How many steps a run has: those with a loss, or else those of its layers in a function, or of its main function or loop

coalesce((SELECT max(step) + 1 FROM internal.scalar_links AS s WHERE s.run_id = $run_id AND s.split = 'train'),
         (SELECT max(t.step) + 1 FROM internal.traces AS t JOIN internal.site_links AS k USING (run_id, site_id)
          WHERE t.run_id = $run_id AND k.phase = 'forward' AND k.layer_path IS NOT NULL),
         (SELECT last_step + 1 FROM internal.step_span($run_id)));
