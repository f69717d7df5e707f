-- title: For each candidate, when it or the baseline trains on after the other has stopped. All that follows is of other weights

WITH steps AS MATERIALIZED (
    SELECT run_id, step, min(begun_at) AS begun_at FROM query_table($series) WHERE split = 'train' GROUP BY ALL
), lasts AS MATERIALIZED (SELECT run_id, max(step) AS last_step FROM steps GROUP BY run_id)
SELECT c.run_id AS candidate_id,
       coalesce((SELECT min(begun_at) FROM steps AS s WHERE s.run_id = c.run_id AND s.step > b.last_step), 'inf') AS cut_at,
       coalesce((SELECT min(begun_at) FROM steps AS s WHERE s.run_id = b.run_id AND s.step > c.last_step), 'inf') AS baseline_cut_at
FROM lasts AS c JOIN lasts AS b ON b.run_id = $baseline_id;
