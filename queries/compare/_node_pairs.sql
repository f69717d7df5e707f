-- title: Which node of the baseline each node of a candidate is

-- A clue that only one unmatched node of each side has is a vote for that pair. Each round takes
-- the pairs with the most votes, and their neighbours have new clues in the next.
WITH RECURSIVE sides AS MATERIALIZED (
    SELECT candidate_id, is_baseline, if(is_baseline, $baseline_id, candidate_id) AS run_id
    FROM (SELECT unnest($candidate_ids) AS candidate_id), (VALUES (true), (false)) AS v(is_baseline)
), own_clues AS MATERIALIZED (
    SELECT s.candidate_id, s.is_baseline, c.* EXCLUDE (run_id)
    FROM internal.node_clues(list_append($candidate_ids, $baseline_id)) AS c
    JOIN sides AS s USING (run_id)
), neighbours AS MATERIALIZED (
    SELECT s.candidate_id, s.is_baseline, n.* EXCLUDE (run_id)
    FROM internal.node_neighbours(list_append($candidate_ids, $baseline_id)) AS n
    JOIN sides AS s USING (run_id)
), rounds AS (
    SELECT 0 AS round, candidate_id, NULL::INTEGER AS baseline_node, NULL::INTEGER AS node_id,
           NULL::INTEGER AS score, NULL::VARCHAR[] AS evidence, 0 AS found_in
    FROM sides WHERE is_baseline
    UNION ALL (
        WITH known AS MATERIALIZED (SELECT * FROM rounds), taken AS MATERIALIZED (
            SELECT candidate_id, unnest([true, false]) AS is_baseline,
                   unnest([baseline_node, node_id]) AS node_id, baseline_node
            FROM known
        ), clues AS (
            -- What a node is in itself, and which matched nodes it stands next to.
            SELECT candidate_id, is_baseline, node_id, evidence, weight, true AS suffices, clue
            FROM own_clues
            UNION ALL
            SELECT n.candidate_id, n.is_baseline, n.node_id, n.evidence, n.weight, n.suffices,
                   hash(n.relation, t.baseline_node)
            FROM neighbours AS n
            JOIN taken AS t ON t.candidate_id = n.candidate_id AND t.is_baseline = n.is_baseline
                AND t.node_id = n.neighbour_id
        ), votes AS (
            SELECT candidate_id, evidence, weight, bool_or(suffices) AS suffices,
                   min(node_id) FILTER (is_baseline) AS baseline_node,
                   min(node_id) FILTER (NOT is_baseline) AS candidate_node
            FROM clues ANTI JOIN taken USING (candidate_id, is_baseline, node_id)
            GROUP BY candidate_id, evidence, weight, clue
            HAVING count(*) = 2 AND sum(is_baseline::INTEGER) = 1
        ), scored AS (
            SELECT candidate_id, baseline_node, candidate_node, sum(weight)::INTEGER AS score,
                   list(evidence) AS evidence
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
        ), going_on AS (
            -- A round sees only the one before, so it hands on all known pairs while it finds new ones.
            SELECT candidate_id, max(round) + 1 AS round FROM known
            WHERE candidate_id IN (SELECT candidate_id FROM found) GROUP BY candidate_id
        )
        SELECT g.round, candidate_id, k.* EXCLUDE (round, candidate_id)
        FROM known AS k JOIN going_on AS g USING (candidate_id)
        UNION ALL
        SELECT g.round, candidate_id, f.baseline_node, f.candidate_node, f.score, f.evidence, g.round
        FROM found AS f JOIN going_on AS g USING (candidate_id)
    )
)
SELECT candidate_id, baseline_node, node_id, least(score, 12) / 12 AS confidence,
       list_sort(list_distinct(evidence)) AS evidence
FROM rounds
WHERE round = found_in AND node_id IS NOT NULL;
