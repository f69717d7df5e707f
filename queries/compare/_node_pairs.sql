-- title: Which node of the baseline each node of a candidate is

-- Runs of one program are matched once, and the baseline's own needs no search.
WITH programs AS MATERIALIZED (
    SELECT run_id, min(run_id) OVER (PARTITION BY digest) AS model_id,
           bool_or(run_id = $baseline_id) OVER (PARTITION BY digest) AS is_same
    -- To edit a setting changes the line that Keras's ops are placed at, and not which op is which.
    FROM (SELECT run_id, bit_xor(hash(node_id, node_type, inputs::VARCHAR, iteration, function_name,
                                      if(is_library, NULL, code), regexp_replace(op_name, '_\d+', '', 'g'))) AS digest
          FROM internal.nodes(list_append($candidate_ids, $baseline_id)) GROUP BY run_id)
), others AS MATERIALIZED (
    SELECT list(DISTINCT model_id) AS other_ids FROM programs WHERE NOT is_same
)
SELECT p.run_id AS candidate_id, m.* EXCLUDE (candidate_id)
FROM programs AS p JOIN internal.voted_pairs($baseline_id, (SELECT other_ids FROM others)) AS m ON m.candidate_id = p.model_id
UNION ALL
SELECT p.run_id, n.node_id, n.node_id, 1, if(n.is_library, ['name', 'order', 'structure'], ['name', 'order', 'source', 'structure'])
FROM programs AS p JOIN internal.node_rows($candidate_ids) AS n USING (run_id)
WHERE p.is_same;
