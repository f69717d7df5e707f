-- title: How many steps a run has: those with a loss, or else those of its main function or loop

coalesce((SELECT max(step) + 1 FROM internal.scalar_links AS s WHERE s.run_id = $run_id AND s.split = 'train'),
         (SELECT last_step + 1 FROM internal.step_span($run_id)));
