-- title: The nodes of some runs

FROM internal.node_links JOIN internal.listed($run_ids) USING (run_id);
