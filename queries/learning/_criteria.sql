-- title: The criteria of a run's losses

SELECT * EXCLUDE (run_id) FROM internal.criterion_links
WHERE run_id = internal.run_named($run) AND is_in_training;
