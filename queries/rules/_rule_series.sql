-- title: Each float output of each op of a run that has gradients

SELECT * EXCLUDE (run_id, is_float) FROM internal.series_links
WHERE run_id = internal.run_named($run) AND is_float AND last_nonzero_step IS NOT NULL;
