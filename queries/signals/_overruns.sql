-- title: For each candidate, when it or the baseline trains on after the other has stopped. All that follows is of other weights

WITH steps AS MATERIALIZED (
    SELECT run_id, step, min(begun_at) AS begun_at FROM query_table($series) WHERE split = 'train' GROUP BY ALL
), ends AS MATERIALIZED (SELECT run_id, max(step) AS last_step FROM steps GROUP BY run_id)
SELECT c.run_id AS candidate_id,
       coalesce(min(s.begun_at) FILTER (NOT is_baseline AND s.step > b.last_step), 'inf') AS cut_at,
       coalesce(min(s.begun_at) FILTER (is_baseline AND s.step > c.last_step), 'inf') AS baseline_cut_at
FROM (SELECT *, unnest([run_id, $baseline_id]) AS side_id, unnest([false, true]) AS is_baseline FROM ends) AS c
JOIN ends AS b ON b.run_id = $baseline_id
JOIN steps AS s ON s.run_id = c.side_id
GROUP BY c.run_id;
