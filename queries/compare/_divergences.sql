-- title: For each candidate, the verdict and the first tensor that differs from the baseline's
-- param: known BIGINT[] = NULL | The undecided tensors that differ, if the caller has compared their
--   elements; NULL to compare them here.

WITH tallies AS MATERIALIZED (
    -- One pass keeps all that matters: each node's first difference, and each open question.
    SELECT candidate_id, baseline_node, node_id, compared_by, count(*) AS compared_count,
           min_by({'tensor_id': tensor_id, 'baseline_tensor_id': baseline_tensor_id, 'step': step,
                   'iteration': iteration}, tensor_id)
               FILTER (is_other_op AND compared_by NOT IN ('values', 'statistics')) AS unseen_since,
           min_by({
               'tensor_id': tensor_id, 'baseline_tensor_id': baseline_tensor_id, 'op_id': op_id,
               'graph_id': graph_id, 'counter_id': counter_id, 'step': step, 'iteration': iteration,
               'device_name': device_name, 'wall_time': wall_time,
               'difference': difference, 'confidence': confidence,
               'blob_id': blob_id, 'baseline_blob_id': baseline_blob_id, 'dtype': dtype, 'atol': atol
           }, tensor_id) FILTER (difference IS NOT NULL OR is_undecided) AS first
    FROM internal.tensor_pairs($baseline_id, $candidate_ids, p_rtol := $rtol, p_atol := $atol)
    GROUP BY candidate_id, baseline_node, node_id, compared_by, if(is_undecided, tensor_id, NULL)
), suspects AS MATERIALIZED (
    -- An episode is a call of a function, or one eager op.
    SELECT *, min(if(difference IS NULL, NULL, wall_time)) OVER (PARTITION BY candidate_id) AS proven_at,
           min(wall_time) OVER (
               PARTITION BY candidate_id, counter_id, step, if(graph_id IS NULL, tensor_id, NULL)
           ) AS episode_at
    FROM (SELECT candidate_id, baseline_node, node_id, unseen_since, unnest(first)
          FROM tallies WHERE first IS NOT NULL)
), differing AS (
    -- Elements are decoded only where that could move the first difference to an earlier tensor.
    SELECT s.* REPLACE (coalesce(s.difference, 'values') AS difference)
    FROM suspects AS s
    LEFT JOIN internal.value_errors($baseline_id, (
        SELECT list(suspects) FROM suspects
        WHERE $known IS NULL AND difference IS NULL AND episode_at <= coalesce(proven_at, episode_at)
    ), p_rtol := $rtol) AS e USING (candidate_id, blob_id, baseline_blob_id, dtype, atol)
    WHERE s.difference IS NOT NULL OR e.differing_elements > 0
        OR s.tensor_id IN (SELECT unnest($known::BIGINT[]))
), earliest_episode AS (
    SELECT * FROM differing QUALIFY rank() OVER (
        PARTITION BY candidate_id ORDER BY episode_at, if(graph_id IS NULL, tensor_id, 0)) = 1
), origins AS (
    FROM internal.first_causes((SELECT list(e) FROM earliest_episode AS e))
), coverages AS (
    FROM internal.coverages($baseline_id, $candidate_ids, (
        SELECT list(n) FROM (SELECT DISTINCT candidate_id, baseline_node, node_id FROM tallies) AS n))
), totals AS (
    SELECT candidate_id, sum(n)::BIGINT AS compared_count, max_by(compared_by, n) AS compared_by
    FROM (SELECT candidate_id, compared_by, sum(compared_count) AS n FROM tallies GROUP BY ALL)
    GROUP BY candidate_id
), runs AS (
    -- The tensors of a replay that went another way are not the program's.
    SELECT run_id, name, internal.lost_steps(run_id) = internal.lost_steps($baseline_id)
               AND NOT EXISTS (FROM internal.noted_runs('replay_differs') AS n
                               WHERE n.run_id IN (r.run_id, $baseline_id)) AS is_aligned
    FROM internal.runs AS r WHERE run_id IN (SELECT unnest($candidate_ids))
), results AS (
    -- Those of steps that were not traced count where they come first.
    SELECT w.* FROM internal.first_results($baseline_id, $candidate_ids, p_rtol := $rtol, p_atol := $atol) AS w
    JOIN runs AS r ON r.run_id = w.candidate_id
    ANTI JOIN origins AS o ON o.candidate_id = w.candidate_id AND r.is_aligned AND o.step <= w.step
)
SELECT (SELECT b.name FROM internal.runs AS b WHERE b.run_id = $baseline_id) AS baseline, r.name AS candidate,
       CASE
           WHEN o.tensor_id IS NOT NULL OR w.step IS NOT NULL THEN 'different'
           -- Agreement counts if it stands for half of one run's tensors, and a fifth of the other's.
           WHEN r.is_aligned AND c.least_share >= 0.2 AND c.most_share >= 0.5 THEN 'identical'
           ELSE 'incomparable'
       END AS verdict,
       t.compared_by, coalesce(t.compared_count, 0) AS compared_count,
       coalesce(c.least_share, 0) AS coverage, p.op_type, p.op_name,
       -- An op that replaces another has done so from the start, whenever counts first show it.
       coalesce(o.unseen_since.step, o.step, w.step) AS step,
       coalesce(o.unseen_since.iteration, o.iteration) AS iteration,
       o.device_name, p.file_path, p.line, p.code,
       coalesce(o.unseen_since.tensor_id, o.tensor_id) AS tensor_id,
       coalesce(f.function_name, w.function_name) AS function_name, o.op_id,
       coalesce(o.unseen_since.baseline_tensor_id, o.baseline_tensor_id) AS baseline_tensor_id,
       CASE WHEN w.step IS NOT NULL THEN 'result' WHEN o.unseen_since.tensor_id < o.tensor_id THEN 'op'
            ELSE o.difference END AS difference,
       o.confidence
FROM runs AS r
LEFT JOIN results AS w ON w.candidate_id = r.run_id
LEFT JOIN totals AS t ON t.candidate_id = r.run_id
LEFT JOIN coverages AS c ON c.candidate_id = r.run_id
LEFT JOIN origins AS o ON o.candidate_id = r.run_id AND r.is_aligned AND w.step IS NULL
LEFT JOIN internal.placed_ops AS p ON p.run_id = r.run_id AND p.op_id = o.op_id
LEFT JOIN internal.counter_links AS f ON f.run_id = r.run_id AND f.counter_id = o.counter_id;
