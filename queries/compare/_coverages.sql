-- title: For each candidate, the share of either run's tensors whose node was compared
-- param: compared VARCHAR | The name of the caller's rows of {candidate_id, baseline_node, node_id}.

WITH compared_nodes AS (
    SELECT DISTINCT candidate_id, unnest([true, false]) AS is_baseline,
           unnest([$baseline_id, candidate_id]) AS run_id, unnest([baseline_node, node_id]) AS node_id
    FROM query_table($compared)
), shares AS (
    SELECT candidate_id, coalesce(sum(v.tensor_count) / max(v.run_count), 0) AS share
    FROM compared_nodes
    LEFT JOIN internal.node_volumes(list_append($candidate_ids, $baseline_id)) AS v
        USING (run_id, node_id)
    GROUP BY candidate_id, is_baseline
)
SELECT candidate_id, min(share) AS least_share, max(share) AS most_share
FROM shares GROUP BY candidate_id;
