-- title: A penalty, a weight decay or a dropout that drowns the signal
-- use: A rule of `check`. Each is an info unless the run fails to learn.
-- needs: max_value
-- param: max_penalty DOUBLE = 1 | Of the penalties to the error in the first step. A useful one is a fraction.
-- param: slow_share DOUBLE = 0.75 | Of a constant guess's error. Such a penalty does harm if the run ends above it;
--   a strong one that is meant leaves it below.
-- param: sure_penalty DOUBLE = 10 | From there on, `good_share` counts instead: the error is then an afterthought.
-- param: max_dropout DOUBLE = 0.78 | The share that may be dropped. 0.8 and more is mostly meant as the share to keep.
-- param: min_weights DOUBLE = 0.3 | The share of their first norm that the weights must keep under a decay. A useful
--   one leaves most.

WITH progress AS MATERIALIZED (FROM internal.run_progress($run, p_min_run_steps := $min_run_steps, p_max_growth := $max_growth)),
parts AS MATERIALIZED (FROM internal.parts($run)),
roles AS MATERIALIZED (
    SELECT r.role, own, other FROM internal.roles($run) AS r JOIN parts AS own USING (part_id)
    JOIN parts AS other ON other.part_id = r.other_part_id
    WHERE r.role IN ('penalty', 'dropout')
),
penalties AS (
    SELECT arg_max(own.part_id, own.first_mean) AS part_id,
           sum(own.first_mean) AS penalty, min(other.first_mean) AS first_error, sum(own.last_mean) AS last_penalty
    FROM roles
    WHERE role = 'penalty' AND own.first_step = (SELECT min(own.first_step) FROM roles WHERE role = 'penalty')
),
shrinking AS (
    SELECT sqrt(sum(last ** 2) / sum(first ** 2)) AS kept FROM (
        SELECT arg_min(weight_norm, step) AS first, arg_max(weight_norm, step) AS last
        FROM internal.weight_links WHERE run_id = internal.run_named($run) GROUP BY variable_id)
),
found AS (
    SELECT 1 AS position, part_id,
           share > if(penalty > $sure_penalty * first_error, $good_share, $slow_share) AS does_harm,
           format('The penalties in the loss start at {:.3g}, against an error of {:.3g}, and training brings them to {:.3g}.',
                  penalty, first_error, last_penalty) AS evidence, 'Lower their factor.' AS advice
    FROM penalties, progress WHERE penalty > $max_penalty * first_error AND first_error > 0
    UNION ALL
    SELECT 2, own.part_id, share > $good_share,
           format('{} drops {:.0f}% of its input.', if(own.layer IS NULL, 'A dropout', own.subject), 100 * (1 - own.nonzero_share / other.nonzero_share)),
           'Lower the rate: it is the share to drop, and not the share to keep.'
    FROM roles, progress
    WHERE role = 'dropout' AND own.nonzero_share < (1 - $max_dropout) * other.nonzero_share
    UNION ALL
    SELECT 3, (SELECT min(part_id) FROM internal.roles($run) WHERE role = 'optimizer'), share > least($poor_share, $flat_share),
           format('A weight decay of {} shrinks the weights to {:.2g}% of their first size.', s.value, 100 * kept), 'Lower it.'
    FROM internal.settings_of_runs AS s, shrinking, progress
    WHERE s.run_id = internal.run_named($run) AND s.name = 'optimizer.weight_decay' AND try_cast(s.value AS DOUBLE) > 0
      AND kept < $min_weights
),
worst AS (FROM found ORDER BY does_harm DESC NULLS LAST, position, part_id LIMIT 1)
SELECT p.* EXCLUDE (part_id), internal.warning_if(does_harm) AS severity,
       concat_ws(' ', evidence, nullif(outcome, ''), advice) AS message,
       internal.stalls(['learning_rate', 'linear_stack']) AS explains
FROM worst LEFT JOIN internal.part_places($run) AS p USING (part_id), progress;
