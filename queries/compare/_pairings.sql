-- title: On what terms each candidate can be compared with the baseline
-- column: has_model | Whether a model's loss, weights or output was compared.
-- column: shows_values | Whether an op that differs can be seen to have no effect.
-- column: is_faithful | Whether the tensors of both are the programs'. If not, only scalars are compared.
-- column: has_like_results | Whether both noted what their functions return, and any `fit` has the same figures and calls.

WITH builds AS MATERIALIZED (FROM internal.builds(list_append($candidate_ids, $baseline_id))),
models AS (
    SELECT candidate_id, bool_or(is_end AND (layer_path <> '' OR kind = 'gradient')) AS has_model,
           bool_or(is_end AND epoch IS NOT NULL AND kind <> 'rate') AS has_fit
    FROM query_table($signals) GROUP BY candidate_id
), figures AS MATERIALIZED (
    SELECT run_id, list(DISTINCT s.name ORDER BY s.name) FILTER (s.epoch IS NOT NULL) AS names,
           max(s.step) FILTER (s.epoch IS NOT NULL) AS last_step
    FROM builds SEMI JOIN internal.sampled_runs USING (run_id) LEFT JOIN internal.scalar_links AS s USING (run_id) GROUP BY run_id
)
SELECT c.run_id AS candidate_id, b.name AS baseline, c.name AS candidate,
       internal.lost_steps(c.run_id) = internal.lost_steps($baseline_id) AS is_aligned, b.is_faithful AND c.is_faithful AS is_faithful,
       coalesce(m.has_model OR m.has_fit, false) AS has_model, coalesce(m.has_fit, false) AS has_fit,
       b.grouping = c.grouping AND EXISTS (
           FROM figures AS f JOIN figures AS g ON f.names IS NOT DISTINCT FROM g.names AND f.last_step IS NOT DISTINCT FROM g.last_step
           WHERE f.run_id = c.run_id AND g.run_id = $baseline_id) AS has_like_results,
       b.shows_values AND c.shows_values AND (m.has_model OR c.run_id NOT IN (SELECT run_id FROM internal.signal_links)) IS true
           AS shows_values,
       NOT coalesce((m.has_model OR m.has_fit) AND (b.keras <> c.keras OR b.grouping <> c.grouping), false) AS is_built_alike
FROM builds AS c JOIN builds AS b ON b.run_id = $baseline_id
LEFT JOIN models AS m ON m.candidate_id = c.run_id
WHERE c.run_id IN (SELECT unnest($candidate_ids));
