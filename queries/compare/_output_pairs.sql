-- title: The outputs that are compared: those of matched nodes, and those that replace each other

WITH faithful AS MATERIALIZED (
    SELECT run_id FROM internal.builds(list_append($candidate_ids, $baseline_id)) WHERE is_faithful
), pairs AS MATERIALIZED (
    FROM query_table($matches) WHERE candidate_id IN (FROM faithful) AND $baseline_id IN (FROM faithful)
), nodes AS MATERIALIZED (
    FROM internal.node_rows(list_append($candidate_ids, $baseline_id))
), edges AS MATERIALIZED (
    SELECT * EXCLUDE (consumer_type) FROM internal.node_edges('nodes')
), inputs AS (
    -- The inputs of matched nodes, named by the baseline's node where they have one.
    SELECT p.candidate_id, p.node_id, e.port, true AS is_baseline, e.producer_id, e.slot,
           m.baseline_node AS common_id
    FROM pairs AS p
    JOIN edges AS e ON e.run_id = $baseline_id AND e.consumer_id = p.baseline_node
    LEFT JOIN pairs AS m ON m.candidate_id = p.candidate_id AND m.baseline_node = e.producer_id
    UNION ALL
    SELECT p.candidate_id, p.node_id, e.port, false, e.producer_id, e.slot, m.baseline_node
    FROM pairs AS p
    JOIN edges AS e ON e.run_id = p.candidate_id AND e.consumer_id = p.node_id
    LEFT JOIN pairs AS m ON m.candidate_id = p.candidate_id AND m.node_id = e.producer_id
), rewired AS (
    -- Those that the node has in only one of the runs.
    SELECT * FROM inputs
    QUALIFY common_id IS NULL OR count(*) OVER (PARTITION BY candidate_id, node_id, port, common_id) = 1
), swaps AS (
    -- A port at which exactly one input stands for another.
    SELECT candidate_id, node_id AS consumer_id, count(common_id) = 0 AS is_replacement,
           min(producer_id) FILTER (is_baseline) AS baseline_node,
           min(slot) FILTER (is_baseline) AS baseline_slot,
           min(producer_id) FILTER (NOT is_baseline) AS producer,
           min(slot) FILTER (NOT is_baseline) AS slot
    FROM rewired GROUP BY candidate_id, node_id, port
    HAVING count(*) = 2 AND sum(is_baseline::INTEGER) = 1
), appended AS (
    -- In one run an eager op ends the dataflow, and in the other a new one takes its value on.
    SELECT p.candidate_id, p.confidence, if(e.run_id = $baseline_id, e.consumer_id, p.baseline_node) AS baseline_node,
           if(e.run_id = $baseline_id, p.node_id, e.consumer_id) AS node_id
    FROM (SELECT *, unnest([$baseline_id, candidate_id]) AS run_id, unnest([baseline_node, node_id]) AS own_id,
                 unnest([candidate_id, $baseline_id]) AS other_run_id, unnest([node_id, baseline_node]) AS other_id FROM pairs) AS p
    JOIN (FROM edges SEMI JOIN (SELECT run_id, node_id AS consumer_id FROM nodes WHERE is_result AND iteration IS NOT NULL AND NOT is_sink)
                     USING (run_id, consumer_id)) AS e ON (e.run_id, e.producer_id) = (p.run_id, p.own_id)
    SEMI JOIN nodes AS o ON (o.run_id, o.node_id) = (p.other_run_id, p.other_id) AND o.is_result AND o.node_type <> 'call'
    ANTI JOIN edges AS t ON (t.run_id, t.producer_id) = (p.other_run_id, p.other_id)
    ANTI JOIN nodes AS n ON (n.run_id, n.node_id) = (p.run_id, p.own_id) AND n.is_result
), outputs AS (
    -- A slot of NULL stands for each output and its namesake.
    SELECT candidate_id, baseline_node, NULL::INTEGER AS baseline_slot, node_id,
           NULL::INTEGER AS slot, confidence, false AS floats_only, false AS is_appended
    FROM pairs
    UNION ALL
    SELECT candidate_id, baseline_node, NULL, node_id, NULL, confidence, false, true FROM appended
    UNION ALL
    -- Where a matched op has no trace to show that its input changed, the two inputs must show it.
    -- Integers that replace each other are mostly shapes and axes, which may differ to no effect.
    SELECT s.candidate_id, s.baseline_node, s.baseline_slot, s.producer, s.slot, max(p.confidence),
           NOT bool_or(c.is_sink), false
    FROM swaps AS s
    JOIN pairs AS p ON p.candidate_id = s.candidate_id AND p.node_id = s.consumer_id
    JOIN nodes AS c ON c.run_id = s.candidate_id AND c.node_id = s.consumer_id
    WHERE c.is_sink OR s.is_replacement AND NOT c.is_automatic
    GROUP BY s.candidate_id, s.baseline_node, s.baseline_slot, s.producer, s.slot
)
SELECT o.*, internal.is_constant_op(c.node_type) AS is_constant, c.is_automatic, c.is_library, c.is_result,
       internal.is_random_op(c.node_type) AS is_random, c.node_type <> b.node_type AS is_other_op
FROM outputs AS o
JOIN nodes AS c ON c.run_id = o.candidate_id AND c.node_id = o.node_id
JOIN nodes AS b ON b.run_id = $baseline_id AND b.node_id = o.baseline_node
-- A change in one row of the data acts only from the batch that holds that row.
ANTI JOIN internal.whole_arrays('nodes') AS a
    ON a.run_id = o.candidate_id AND a.node_id = o.node_id
-- The eager ops that fill variables are all alike. Where their match is a guess, the first read of
-- the variable is the safer witness.
WHERE NOT (c.iteration IS NOT NULL AND o.confidence < 0.4 AND o.node_id IN (
    SELECT e.producer_id FROM edges AS e
    JOIN nodes AS w ON w.run_id = e.run_id AND w.node_id = e.consumer_id
    WHERE e.run_id = o.candidate_id AND internal.is_overwrite_op(w.node_type)));
