-- title: Dropout or batch normalisation in the wrong mode
-- use: A rule of `check`. Monte Carlo dropout, and a base that is fine-tuned in inference mode, are spared.
-- needs: max_value
-- param: min_samples INTEGER = 2 | How many passes over one input, outside training, make it Monte Carlo dropout.
--   An evaluation needs only one.

WITH uses AS MATERIALIZED (FROM internal.flag_uses($run)),
-- Where something else is in training mode, the program knows of the flag.
intent AS (
    SELECT EXISTS (FROM uses WHERE role IN ('dropout', 'norm') AND step_count > 0) OR is_adversarial AS is_meant, share
    FROM internal.run_progress($run, p_min_run_steps := $min_run_steps)
),
fitting AS (SELECT count(epoch) > 0 AS has_fit FROM internal.scalar_links WHERE run_id = internal.run_named($run)),
layers AS (
    SELECT role, layer_path, min(part_id) AS part_id, any_value(if(layer IS NULL, 'A dropout', subject)) AS subject,
           -- A model within the model, where Keras or the calling line passes the flag.
           len(string_split(layer_path, '/')) > 2
           AND bool_or(has_fit OR regexp_matches(coalesce(code, ''), 'training|train_on_batch')) AS is_base
    FROM uses, fitting
    GROUP BY role, layer_path
    HAVING CASE role WHEN 'idle_dropout' THEN true
                     WHEN 'idle_norm' THEN bool_and(min_value = max_value AND max_value IN (0, 1))
                     WHEN 'dropout' THEN false WHEN 'norm' THEN false
                     ELSE max(step_count) > 0 END
),
found AS (
    SELECT role, min(part_id) AS part_id, arg_min(subject, part_id) AS subject, count(*) AS layer_count,
           bool_and(is_base) AS is_base
    FROM layers GROUP BY role
),
judged AS (
    SELECT *, internal.warning_if(CASE role
        WHEN 'idle_norm' THEN NOT (is_meant OR is_base) OR share > $flat_share AND NOT is_base
        WHEN 'idle_dropout' THEN NOT (is_meant OR is_base)
        WHEN 'dropout_in_prediction' THEN false
        WHEN 'dropout_in_evaluation' THEN NOT may_be_sampled
        ELSE true END) AS severity
    FROM found, intent, internal.monte_carlo($run, $min_samples)
    WHERE NOT (is_sampled AND starts_with(role, 'dropout') OR is_base AND starts_with(role, 'idle') AND coalesce(share <= $flat_share, true))
    -- One flag is the cause for dropout and normalisation alike.
    QUALIFY row_number() OVER (PARTITION BY starts_with(role, 'idle') ORDER BY severity DESC, contains(role, 'dropout'), role) = 1
)
SELECT p.* EXCLUDE (part_id), severity,
       concat_ws(' ', subject || CASE role
           WHEN 'idle_norm' THEN ' is trained in inference mode, so it never measures a batch, and its mean and variance are still 0 and 1.'
           WHEN 'idle_dropout' THEN ' drops nothing in any training step, since it runs in inference mode.'
           WHEN 'norm_in_evaluation' THEN ' runs in training mode while the model is evaluated, so it normalises by that batch and learns from it.'
           WHEN 'dropout_in_evaluation' THEN ' drops units while the model is evaluated, so the result is worse than the model, and differs each time.'
           ELSE ' drops units in a prediction, so that differs each time.' END,
           internal.others(layer_count),
           CASE WHEN NOT starts_with(role, 'idle') THEN 'Pass training=False there, or hand the flag on instead of fixing it.'
                WHEN has_fit THEN 'Look for a training=False in the model, before this layer or around it.'
                ELSE 'Pass training=True in the training step, and see that no call on the way says False.' END) AS message,
       if(role = 'idle_norm', internal.suspicions(), []) AS explains
FROM judged JOIN internal.part_places($run) AS p USING (part_id), fitting
ORDER BY severity DESC, role DESC;
