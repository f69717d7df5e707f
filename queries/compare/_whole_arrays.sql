-- title: The arguments of tf.data functions from which rows are only gathered, as Keras cuts batches

SELECT a.run_id, a.node_id
FROM query_table($nodes) AS a
JOIN internal.op_links AS o ON o.run_id = a.run_id AND o.op_id = a.op_ids[1]
JOIN internal.graph_links AS g ON g.run_id = o.run_id AND g.graph_id = o.graph_id
JOIN internal.node_edges($nodes) AS e ON e.run_id = a.run_id AND e.producer_id = a.node_id
WHERE a.node_type = 'Placeholder' AND g.role = 'data'
GROUP BY a.run_id, a.node_id
HAVING bool_and(e.consumer_type = 'GatherV2' AND e.port = 0);
