-- title: For each candidate, the signal with which the step in which it parts begins to differ
-- param: partings VARCHAR | The name of the caller's rows of `partings`.
-- param: suspects VARCHAR | That of its rows of `suspect_nodes`.

SELECT s.*
FROM query_table($signals) AS s
JOIN query_table($partings) AS p ON (p.candidate_id, p.split, p.step) = (s.candidate_id, s.split, s.step)
WHERE (s.kind, s.layer_path, s.name) = (p.kind, p.layer_path, p.name) AND s.difference IS NOT NULL
   OR p.is_change AND s.rank <= p.rank AND (s.is_new OR s.is_no_rounding OR s.difference IS NOT NULL AND s.error > p.least_leap)
      AND (s.op_id IS NULL OR s.op_id = p.op_id OR s.kind = 'target' OR (s.candidate_id, s.op_id) IN (
          SELECT (candidate_id, op_id) FROM (SELECT candidate_id, unnest(op_ids) AS op_id FROM query_table($suspects))))
-- A model returns what its last layer does. Gradients begin with the last layer, and weights with the first.
QUALIFY row_number() OVER (PARTITION BY s.candidate_id ORDER BY s.rank, s.turn, s.op_id,
                           if(s.kind = 'gradient', -s.variable_id, s.variable_id), -len(s.layer_path), s.name) = 1;
