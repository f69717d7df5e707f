-- title: The first tensor of each site of some runs, and every eager one, each with its node

SELECT s.node_id, s.slot, s.device_name, t.*
FROM internal.node_sites($run_ids) AS s
JOIN internal.traces AS t USING (run_id, site_id) WHERE t.tensor_id = t.site_id
UNION ALL BY NAME
FROM internal.node_outputs($run_ids);
