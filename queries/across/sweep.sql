-- title: A row for each run: the settings that vary, its losses, its verdict and its first finding
-- use: To compare the runs of a sweep. The command and Python give each setting a column of its
--   own; in SQL, write settings['optimizer.learning_rate'].
-- like: origins
-- spread: settings
-- column: settings | The hyperparameters and tags that are not the same in all these runs.
-- column: final_loss | That of the last batch alone, and not Keras's mean of the epoch.
-- column: best_loss | The lowest of any batch. In a watched loop of your own whose function does not
--   return the loss, that of the traced steps only.
-- column: final_validation_loss | That of the last validation.
-- column: best_validation_loss | The lowest of any validation.
-- column: first_finding | The rule of the first warning or error that `check` had, with its default
--   settings, when the run was ingested. `none` if it passed, and NULL if it had no loss or had not ended.

WITH varied AS (
    SELECT run_id, map(list(name ORDER BY name), list(value ORDER BY name)) AS settings
    FROM internal.varying_settings(p_tag := $tag) GROUP BY run_id
),
losses AS MATERIALIZED (FROM internal.scalar_totals WHERE name = 'loss')
SELECT r.run, v.settings, t.last_value AS final_loss, least(t.min_value, w.min_value) AS best_loss,
       e.last_value AS final_validation_loss, e.min_value AS best_validation_loss, o.verdict,
       coalesce(o.first_finding, if(o.is_judged, 'none', NULL)) AS first_finding, o.seen
FROM internal.tagged_runs($tag) AS r
JOIN internal.run_outcomes AS o USING (run_id)
LEFT JOIN varied AS v USING (run_id)
LEFT JOIN internal.watched_losses AS w USING (run_id)
LEFT JOIN losses AS t ON t.run_id = r.run_id AND t.split = 'train'
LEFT JOIN losses AS e ON e.run_id = r.run_id AND e.split = 'validation'
ORDER BY r.number;
