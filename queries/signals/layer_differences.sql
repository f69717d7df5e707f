-- title: Two runs layer by layer: which differ, from when, and by how much
-- use: To see where two models part, whatever their graphs. The errors are those of the first step in
--   which the runs differ, or else the largest of all steps.
-- column: layer | The layer, in the baseline if it was removed.
-- column: baseline_layer | The same layer in the baseline.
-- column: status | same, differs, added or removed; harmless, if it differs only where no loss, weight or
--   result of the model does; or unseen, if nothing of it was recorded in both.
-- column: first_step | The first step in which it differs.
-- column: first_signal | What of it differs first: its weight, output, gradient or update.
-- column: split | That step's: train, evaluate, predict or call.
-- column: output_error | The largest change in a statistic of its output, as a share of that output's size.
-- column: gradient_error | That in the norm of one of its gradients, as a share of its largest.
-- column: update_error | That in the norm of one of its updates, as a share of that.

WITH ids AS MATERIALIZED (SELECT internal.run_named($baseline) AS b, [internal.run_named($candidate)] AS c),
series AS MATERIALIZED (FROM internal.signals((SELECT list_append(c, b) FROM ids))),
pairs AS MATERIALIZED (FROM internal.layer_pairs((SELECT b FROM ids), (SELECT c FROM ids), 'series')),
signals AS (
    SELECT *, bool_or(is_end AND difference IS NOT NULL) OVER (PARTITION BY split, step) AS has_parted
    FROM internal.signal_pairs((SELECT b FROM ids), (SELECT c FROM ids), 'series', 'pairs', p_rtol := $rtol, p_atol := $atol)
    WHERE baseline_mean IS NOT NULL OR difference IS NOT NULL
), figures AS (
    SELECT layer_path, bool_or(difference IS NOT NULL) AS has_difference,
           arg_min(step, (begun_at, step)) FILTER (has_parted AND difference IS NOT NULL) AS first_step,
           arg_min(kind, (begun_at, step, rank)) FILTER (has_parted AND difference IS NOT NULL) AS first_signal,
           arg_min(split, (begun_at, step)) FILTER (has_parted AND difference IS NOT NULL) AS split,
           max(error) FILTER (is_shown AND kind = 'output') AS output_error,
           max(error) FILTER (is_shown AND kind = 'gradient') AS gradient_error,
           max(error) FILTER (is_shown AND kind = 'update') AS update_error
    FROM (SELECT *, coalesce((split, step) = arg_min((split, step), (begun_at, step)) FILTER (has_parted) OVER (), true) AS is_shown
          FROM signals)
    WHERE kind <> 'input' GROUP BY layer_path
)
SELECT coalesce(c.layer, b.layer) AS layer, coalesce(c.layer_path, b.layer_path) AS layer_path,
       coalesce(c.layer_class, b.layer_class) AS layer_class, b.layer AS baseline_layer,
       CASE WHEN b.layer IS NULL THEN 'added' WHEN c.layer IS NULL THEN 'removed' WHEN f.first_step IS NOT NULL THEN 'differs'
            WHEN f.has_difference THEN 'harmless' WHEN f.layer_path IS NULL THEN 'unseen' ELSE 'same' END AS status,
       f.* EXCLUDE (layer_path, has_difference)
FROM internal.own_layers((SELECT c FROM ids)) AS c
LEFT JOIN pairs AS p USING (layer_path)
FULL JOIN internal.own_layers((SELECT [b] FROM ids)) AS b ON b.layer_path = p.baseline_path
LEFT JOIN figures AS f ON f.layer_path = c.layer_path
ORDER BY coalesce(c.position, b.position), status;
