-- title: Which node of the baseline each node of another program is

-- A clue that only one unmatched node of each side has is a vote for that pair. Each round takes
-- the pairs with the most votes, and hands on the clues that are left, with new ones for the
-- neighbours of those pairs. So a round costs only as much as is still open.
WITH RECURSIVE sides AS MATERIALIZED (
    SELECT candidate_id, is_baseline, if(is_baseline, $baseline_id, candidate_id) AS run_id
    FROM (SELECT unnest($candidate_ids) AS candidate_id), (VALUES (true), (false)) AS v(is_baseline)
), ids AS MATERIALIZED (
    SELECT list(DISTINCT run_id) AS run_ids FROM sides
), nodes AS MATERIALIZED (
    FROM internal.nodes((SELECT run_ids FROM ids))
), neighbours AS MATERIALIZED (
    SELECT s.candidate_id, s.is_baseline, n.* EXCLUDE (run_id)
    FROM internal.node_neighbours('nodes') AS n JOIN sides AS s USING (run_id)
), rounds AS (
    -- A row is a clue of an open node, or a pair, which has a score.
    SELECT s.candidate_id, s.is_baseline, c.node_id, c.evidence, c.weight, true AS suffices, c.clue,
           NULL::INTEGER AS baseline_node, NULL::INTEGER AS score, NULL::VARCHAR[] AS kinds
    FROM internal.node_clues((SELECT run_ids FROM ids), 'nodes') AS c JOIN sides AS s USING (run_id)
    UNION ALL (
        WITH clues AS MATERIALIZED (FROM rounds WHERE score IS NULL), votes AS (
            SELECT candidate_id, evidence, weight, bool_or(suffices) AS suffices,
                   min(node_id) FILTER (is_baseline) AS baseline_node,
                   min(node_id) FILTER (NOT is_baseline) AS candidate_node
            FROM clues GROUP BY candidate_id, evidence, weight, clue
            HAVING count(*) = 2 AND sum(is_baseline::INTEGER) = 1
        ), scored AS (
            SELECT candidate_id, baseline_node, candidate_node, sum(weight)::INTEGER AS score, list(evidence) AS kinds
            FROM votes GROUP BY candidate_id, baseline_node, candidate_node
            HAVING bool_or(suffices) OR count(*) > 1
        ), found AS MATERIALIZED (
            -- Each is the other's best, and weak pairs wait until the strong ones have had their say.
            SELECT * FROM scored
            QUALIFY row_number() OVER (
                    PARTITION BY candidate_id, baseline_node ORDER BY score DESC, candidate_node) = 1
                AND row_number() OVER (
                    PARTITION BY candidate_id, candidate_node ORDER BY score DESC, baseline_node) = 1
                AND 2 * score > least(max(score) OVER (PARTITION BY candidate_id), 20)
        ), taken AS MATERIALIZED (
            SELECT candidate_id, unnest([true, false]) AS is_baseline,
                   unnest([baseline_node, candidate_node]) AS node_id, baseline_node
            FROM found
        ), left_over AS MATERIALIZED (
            FROM clues ANTI JOIN taken USING (candidate_id, is_baseline, node_id) SEMI JOIN found USING (candidate_id)
        )
        FROM left_over
        UNION ALL
        SELECT n.candidate_id, n.is_baseline, n.node_id, n.evidence, n.weight, n.suffices,
               hash(n.relation, t.baseline_node), NULL, NULL, NULL
        FROM taken AS t
        JOIN neighbours AS n ON n.candidate_id = t.candidate_id AND n.is_baseline = t.is_baseline AND n.neighbour_id = t.node_id
        SEMI JOIN left_over AS o ON o.candidate_id = n.candidate_id AND o.is_baseline = n.is_baseline AND o.node_id = n.node_id
        UNION ALL
        SELECT candidate_id, false, candidate_node, NULL, NULL, NULL, NULL, baseline_node, score, kinds FROM found
    )
)
SELECT candidate_id, baseline_node, node_id, least(score, 12) / 12 AS confidence, list_sort(list_distinct(kinds)) AS evidence
FROM rounds
-- A stored macro loses MATERIALIZED. Without this second use, each round would find the neighbours anew.
WHERE score IS NOT NULL AND (SELECT count(*) FROM neighbours) >= 0;
