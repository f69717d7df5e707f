-- title: The traces of some runs

FROM internal.traces JOIN internal.listed($run_ids) USING (run_id);
