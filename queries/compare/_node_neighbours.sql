-- title: How each node stands to the nodes next to it, which is a clue once those are matched

WITH edges AS MATERIALIZED (
    SELECT DISTINCT e.*, hash(e.slot, e.port, p.node_type, c.node_type) AS relation,
           p.is_automatic AS from_gradient, c.is_automatic AS to_gradient,
           c.downstream IS NULL AND NOT c.is_sink AND NOT c.is_automatic AS is_end
    FROM internal.node_edges($nodes) AS e
    JOIN query_table($nodes) AS p ON p.run_id = e.run_id AND p.node_id = e.producer_id
    JOIN query_table($nodes) AS c ON c.run_id = e.run_id AND c.node_id = e.consumer_id
)
SELECT run_id, consumer_id AS node_id, producer_id AS neighbour_id, 'inputs' AS evidence,
       4 AS weight, hash(relation, to_gradient) AS relation,
       -- A gradient flows into many like ops, so sharing one input says too little of them.
       NOT to_gradient AS suffices
FROM edges
UNION ALL
SELECT run_id, producer_id, consumer_id, 'consumers', if(to_gradient AND NOT from_gradient, 1, 4),
       hash(relation, from_gradient, 'back'), true
FROM edges
UNION ALL
-- An op that ends the dataflow is compared with whatever took its place, of any type.
SELECT run_id, consumer_id, producer_id, 'position', 1, hash(slot, 'end'), true
FROM edges WHERE is_end;
