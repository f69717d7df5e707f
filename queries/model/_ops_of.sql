-- title: The ops of one run, each at its place

SELECT o.* EXCLUDE (run_id) FROM internal.placed_ops AS o WHERE o.run_id = internal.run_named($run);
