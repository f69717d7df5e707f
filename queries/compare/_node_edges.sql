-- title: The dataflow between the nodes of some runs

SELECT run_id, node_id AS consumer_id, input[1] AS producer_id, input[2] AS slot, input[3] AS port
FROM (
    SELECT run_id, node_id, unnest(inputs) AS input FROM internal.node_rows($run_ids)
);
