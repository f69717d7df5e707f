-- title: The first tensor of each site of some runs, and every eager one, each with its node

SELECT s.node_id, s.slot, s.device_name, t.*
FROM internal.node_sites($run_ids) AS s
JOIN (FROM internal.traces_of($run_ids) WHERE tensor_id = site_id) AS t USING (run_id, site_id)
UNION ALL BY NAME
FROM internal.node_outputs($run_ids);
