-- title: The sites of some runs, each with its node

SELECT run_id, s.site_id, m.node_id, s.output_slot AS slot, s.device_name, op_id, s.graph_id,
       m.node_type
FROM internal.site_links AS s JOIN internal.listed($run_ids) USING (run_id)
JOIN (
    SELECT run_id, node_id, node_type, unnest(op_ids) AS op_id FROM internal.node_rows($run_ids)
) AS m USING (run_id, op_id);
