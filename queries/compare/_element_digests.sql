-- title: The tensors that each node of a tf.data pipeline made, in no order

SELECT DISTINCT hash(run_id, s.node_id, internal.digest(
    level, t.blob_id, t.max_value, t.pos_count, t.element_count, t.has_nonfinite)) AS digest
FROM internal.node_sites($run_ids) AS s
JOIN internal.graph_links AS g USING (run_id, graph_id)
JOIN internal.traces_of($run_ids) AS t USING (run_id, site_id),
     (VALUES ('values'), ('statistics'), ('counts'), ('finiteness'), ('shapes')) AS levels(level)
WHERE (run_id, g.root_graph_id) IN (
    SELECT (d.run_id, d.graph_id) FROM internal.graph_links AS d WHERE d.role = 'data');
