-- title: The arguments of tf.data functions from which rows are only gathered, as Keras cuts batches

SELECT a.run_id, a.node_id
FROM internal.nodes($run_ids) AS a
JOIN internal.graph_links AS g ON g.run_id = a.run_id AND g.graph_id = a.graph_id
JOIN internal.node_edges($run_ids) AS e ON e.run_id = a.run_id AND e.producer_id = a.node_id
JOIN internal.node_rows($run_ids) AS taker ON taker.run_id = e.run_id AND taker.node_id = e.consumer_id
WHERE a.node_type = 'Placeholder' AND g.role = 'data'
GROUP BY a.run_id, a.node_id
HAVING bool_and(taker.node_type = 'GatherV2' AND e.port = 0);
