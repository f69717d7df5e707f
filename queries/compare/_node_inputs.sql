-- title: The ops that feed a node, whether each has a trace, and how many inputs no op made
-- param: node_id INTEGER | The node.

SELECT p.node_id, p.op_type, p.op_name, p.line,
       c.input_count - count(*) FILTER (e.port >= -1) OVER () AS unseen_count,
       p.node_id IN (SELECT f.node_id FROM internal.node_forms([$run_id]) AS f) AS is_recorded,
       p.node_id IN (SELECT a.node_id FROM internal.whole_arrays([$run_id]) AS a) AS is_whole_array
FROM internal.node_links AS c
LEFT JOIN internal.node_edges([$run_id]) AS e ON e.consumer_id = c.node_id
LEFT JOIN internal.nodes([$run_id]) AS p ON p.node_id = e.producer_id
WHERE c.run_id = $run_id AND c.node_id = $node_id
ORDER BY p.node_id;
