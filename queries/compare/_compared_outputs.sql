-- title: The rows of `output_pairs`, for a caller that has no other use for the matches

WITH matches AS MATERIALIZED (FROM internal.node_pairs($baseline_id, $candidate_ids))
FROM internal.output_pairs($baseline_id, $candidate_ids, 'matches');
