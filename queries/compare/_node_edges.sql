-- title: The dataflow between some nodes

SELECT run_id, node_id AS consumer_id, input[1] AS producer_id, input[2] AS slot, input[3] AS port, node_type AS consumer_type
FROM (SELECT run_id, node_id, node_type, unnest(inputs) AS input FROM query_table($nodes));
