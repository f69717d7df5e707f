-- title: From one pass over the tensors, rows that each hold one of `node_tallies` or one of `step_tallies`

WITH compared AS MATERIALIZED (
    FROM internal.tensor_pairs($baseline_id, [$candidate_id], $outputs, p_rtol := $rtol, p_atol := $atol))
SELECT of_node FROM internal.node_tallies('compared') AS of_node
UNION ALL BY NAME
SELECT of_step FROM internal.step_tallies('compared') AS of_step;
