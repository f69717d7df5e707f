-- title: For each candidate, the verdict and the place where it first differs from the baseline
-- param: known BIGINT[] = NULL | As for `node_outcomes`.
-- column: harmless_op_id | The first op of the user's that differs to no effect.
-- column: has_undecided | Whether the elements of some tensors may still show a difference.
-- column: starts_apart | Whether the very first thing that is seen differs, as it does under another seed.

WITH runs AS MATERIALIZED (FROM internal.pairings($baseline_id, $candidate_ids, $signals)),
outcomes AS MATERIALIZED (
    SELECT o.* REPLACE (if(o.wall_time >= x.cut_at OR o.baseline_time >= x.baseline_cut_at, NULL, o.difference) AS difference)
    FROM internal.node_outcomes($baseline_id, $tallies, p_known := $known, p_rtol := $rtol) AS o
    JOIN runs AS r USING (candidate_id) LEFT JOIN internal.overruns($baseline_id, $series) AS x USING (candidate_id)
    -- The ops of two builds of Keras may look alike and be meant for other things.
    QUALIFY r.is_built_alike OR NOT o.is_library OR count(o.difference) OVER (PARTITION BY candidate_id, node_id) = 0
),
edited AS (SELECT candidate_id FROM internal.setting_pairs($baseline_id, $candidate_ids, $layers) WHERE is_material),
partings AS MATERIALIZED (FROM internal.partings($signals, 'outcomes', 'edited')),
suspects AS MATERIALIZED (FROM internal.suspect_nodes($candidate_ids, $signals, 'outcomes', 'partings')),
earliest AS MATERIALIZED (
    SELECT o.*, s.is_first FROM outcomes AS o JOIN runs AS r USING (candidate_id)
    LEFT JOIN suspects AS s USING (candidate_id, node_id)
    WHERE o.difference IS NOT NULL AND r.is_aligned AND (s.node_id IS NOT NULL OR NOT r.shows_values)
    QUALIFY rank() OVER (PARTITION BY candidate_id ORDER BY episode_at, if(graph_id IS NULL, tensor_id, 0)) = 1
),
first_ops AS MATERIALIZED (FROM internal.first_causes('earliest')),
first_signals AS MATERIALIZED (FROM internal.first_signals($signals, 'partings', 'suspects')),
origins AS MATERIALIZED (FROM internal.diff_origins($candidate_ids, 'runs', 'outcomes', 'partings', 'first_ops', 'first_signals')),
parted_in_loops AS (
    SELECT candidate_id FROM origins
    WHERE split = 'loop' OR (candidate_id, counter_id) IN (SELECT (candidate_id, counter_id) FROM query_table($signals)
                                                          WHERE split = 'loop' AND counter_id IS NOT NULL)
),
results AS (
    -- Those of steps that were not traced count where they come first. A `fit` has better figures and other steps,
    -- so beside one they count only where the runs part in a loop, or where it agrees and no traced step can tell.
    SELECT w.* FROM internal.first_results($baseline_id, $candidate_ids, p_rtol := $rtol, p_atol := $atol) AS w
    JOIN runs AS r USING (candidate_id)
    ANTI JOIN origins AS o ON o.candidate_id = w.candidate_id AND (o.step <= w.step OR r.has_fit AND NOT r.is_faithful)
    WHERE r.is_faithful AND NOT r.has_fit
       OR r.has_like_results AND (NOT r.is_faithful OR r.candidate_id IN (FROM parted_in_loops))
),
harmless AS (
    SELECT candidate_id, arg_min(op_id, (episode_at, op_id)) AS harmless_op_id
    FROM outcomes ANTI JOIN origins USING (candidate_id) WHERE difference IS NOT NULL AND NOT is_library GROUP BY candidate_id
),
totals AS (
    SELECT candidate_id, sum(n)::BIGINT AS compared_count, max_by(compared_by, (n, compared_by)) AS compared_by
    FROM (SELECT candidate_id, compared_by, sum(compared_count) AS n FROM outcomes GROUP BY ALL)
    GROUP BY candidate_id
)
SELECT r.baseline, r.candidate,
       CASE
           WHEN o.candidate_id IS NOT NULL OR w.step IS NOT NULL THEN 'different'
           -- Scalars that agree do not show that all that trained was seen.
           WHEN NOT r.is_faithful THEN 'incomparable'
           -- Without a model, agreement counts if it stands for half of one run's tensors, and a fifth of the other's.
           WHEN r.is_aligned AND (r.has_model OR c.least_share >= 0.2 AND c.most_share >= 0.5) THEN 'identical'
           ELSE 'incomparable'
       END AS verdict,
       coalesce(t.compared_by, if(r.has_model, if(r.is_faithful, 'statistics', 'scalars'), NULL)) AS compared_by,
       coalesce(t.compared_count, 0) AS compared_count,
       coalesce(c.least_share, 0) AS coverage, p.op_type, p.op_name, coalesce(o.step, w.step) AS step, o.iteration, o.device_name,
       coalesce(p.file_path, o.file_path) AS file_path, if(p.file_path IS NULL, o.line, p.line) AS line,
       if(p.file_path IS NULL, o.code, p.code) AS code, o.tensor_id,
       coalesce(f.function_name, w.function_name) AS function_name, o.op_id, o.baseline_tensor_id,
       if(w.step IS NULL, o.difference, 'result') AS difference, o.confidence,
       coalesce(o.layer, p.layer) AS layer, coalesce(o.layer_path, p.layer_path) AS layer_path, o.signal, o.signal_name, o.split,
       o.baseline_value, o.value, coalesce(o.is_drift, false) AS is_drift, o.drift_step,
       r.is_built_alike, r.is_faithful, r.has_model, r.has_fit, h.harmless_op_id,
       r.candidate_id IN (SELECT candidate_id FROM outcomes WHERE tensor_id IS NOT NULL AND difference IS NULL) AS has_undecided,
       r.candidate_id IN (SELECT candidate_id FROM outcomes SEMI JOIN suspects USING (candidate_id, node_id)
                          WHERE is_random AND difference IS NOT NULL) AS has_other_draws,
       if(r.is_faithful, o.step = 0 AND o.signal IN ('weight', 'input'), o.step = 0 AND o.signal = 'loss' OR w.step = 0 AND NOT r.has_fit) IS true
           AS starts_apart
FROM runs AS r
LEFT JOIN results AS w USING (candidate_id)
LEFT JOIN harmless AS h USING (candidate_id)
LEFT JOIN totals AS t USING (candidate_id)
LEFT JOIN internal.coverages($baseline_id, $candidate_ids, 'outcomes') AS c USING (candidate_id)
LEFT JOIN origins AS o ON o.candidate_id = r.candidate_id AND w.step IS NULL
LEFT JOIN (FROM internal.placed_ops JOIN internal.listed($candidate_ids) USING (run_id)) AS p
    ON p.run_id = r.candidate_id AND p.op_id = o.op_id
LEFT JOIN internal.counter_links AS f ON f.run_id = r.candidate_id AND f.counter_id = o.counter_id;
