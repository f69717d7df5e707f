-- title: The parts of a run in their roles

SELECT * EXCLUDE (run_id) FROM internal.role_links WHERE run_id = internal.run_named($run);
