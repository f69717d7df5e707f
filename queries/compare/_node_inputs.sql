-- title: The ops that feed a node, whether each has a trace, and how many inputs no op made
-- param: node_id INTEGER | The node.

WITH nodes AS MATERIALIZED (FROM internal.nodes([$run_id]))
SELECT p.node_id, p.op_type, p.op_name, p.line,
       c.input_count - count(*) FILTER (e.port >= -1) OVER () AS unseen_count,
       p.node_id IN (SELECT f.node_id FROM internal.node_forms([$run_id]) AS f) AS is_recorded,
       p.node_id IN (SELECT a.node_id FROM internal.whole_arrays('nodes') AS a) AS is_whole_array
FROM nodes AS c
LEFT JOIN internal.node_edges('nodes') AS e ON e.consumer_id = c.node_id
LEFT JOIN nodes AS p ON p.node_id = e.producer_id
WHERE c.node_id = $node_id
ORDER BY p.node_id;
