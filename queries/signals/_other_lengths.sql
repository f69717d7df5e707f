-- title: Keras's `evaluate` and `predict`, if they take other batches in the two runs, or come at other times

SELECT split, count(*) FILTER (run_id = $baseline_id) AS old, count(*) FILTER (run_id = $candidate_id) AS new
FROM internal.signal_tensors([$baseline_id, $candidate_id])
WHERE kind = 'output' AND owner_path = '' AND name = '0'
GROUP BY split HAVING old <> new OR count(DISTINCT (step, turn)) > old ORDER BY split;
