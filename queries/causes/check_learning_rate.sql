-- title: Updates that are far too large or small for the weights, or a schedule that collapses
-- use: A rule of `check`, placed where the optimizer is made. Warm-up, and decay towards the end, are spared.
-- needs: max_value
-- param: max_update DOUBLE = 0.5 | Of an early update's norm to the weights'. Adam's first has up to 0.3.
-- param: early_steps INTEGER = 10 | The steps that are early. A rate that is too high shows in them.
-- param: max_usual_update DOUBLE = 0.25 | Of the median update's norm to the weights'. Healthy ones have 0.001 to 0.1.
-- param: max_leap DOUBLE = 2 | Of the largest loss to the first. A batch's noise gives less.
-- param: sure_update DOUBLE = 1 | From this early update on, it warns of a run that learns somewhat too.
-- param: sure_leap DOUBLE = 5 | The leap that must go with that, to show that the update did harm.
-- param: min_update DOUBLE = 0.0001 | For the weight that moves most. That is a tenth of the least that is usual.
-- param: min_travel DOUBLE = 0.02 | That update times the steps. Weights that move less are still the first ones.
-- param: min_rate_share DOUBLE = 0.01 | The share of its peak that the rate must keep for a part of the run.
-- param: rate_part DOUBLE = 0.33 | That part. Schedules that work decay in the second half.
-- param: last_rate_share DOUBLE = 0.001 | The share of its peak below which it must end, so that nothing is learned.

WITH moves AS MATERIALIZED (FROM internal.weight_moves($run)),
steps AS (
    SELECT step, sqrt(sum(update_norm ** 2) / sum(weight_norm ** 2)) AS ratio, min(step) OVER () + $early_steps > step AS is_early
    FROM moves GROUP BY step
),
updates AS (
    SELECT max(ratio) FILTER (is_early) AS early_ratio, median(ratio) AS usual_ratio, count(*) AS traced_count,
           arg_max(step, ratio) FILTER (is_early) AS early_step
    FROM steps
),
fastest AS (
    SELECT max(ratio) AS most_ratio, bool_or(has_gradient) AS has_gradient FROM (
        SELECT avg(update_norm / weight_norm) AS ratio, bool_or(coalesce(gradient_norm, update_norm) > 0) AS has_gradient
        FROM moves GROUP BY variable_id)
),
settings AS (
    SELECT any_value(format(', or loosen {} ({})', name, value)) FILTER (name LIKE 'optimizer.%clip%') AS clipping,
           bool_or(name LIKE 'optimizer.learning_rate%' AND try_cast(value AS DOUBLE) IS NULL) AS has_schedule
    FROM internal.settings_of_runs WHERE run_id = internal.run_named($run)
),
facts AS (
    SELECT *, collapse_step <= first_step + step_count * $rate_part AS is_soon
    FROM updates, fastest, internal.rate_course($run, $min_rate_share), internal.run_progress($run, p_min_run_steps := $min_run_steps, p_max_growth := $max_growth)
),
kinds AS (
    SELECT *, CASE
        WHEN (early_ratio > $max_update OR usual_ratio > $max_usual_update)
             AND (peak_loss > $max_leap * first_loss OR share > $flat_share) THEN 'large'
        -- One drop is a stage of fine-tuning.
        WHEN high_step < first_step + step_count * $rate_part AND if(is_soon, rate_count > 2, share > $flat_share)
             AND last_rate <= $last_rate_share * peak_rate THEN 'collapsed'
        WHEN has_gradient AND NOT is_rising AND share IS NOT NULL
             AND (most_ratio < $min_update OR most_ratio * step_count < $min_travel) THEN 'small'
    END AS kind,
    CASE kind
        WHEN 'large' THEN share > $flat_share OR has_exploded AND share IS NULL
                          OR share > $good_share AND early_ratio > $sure_update AND peak_loss > $sure_leap * first_loss
        -- Between the steps whose rate is known, it may have fallen slowly.
        WHEN 'collapsed' THEN share > $good_share AND is_soon
        ELSE share > $flat_share END AS does_harm,
    coalesce(format(', at a learning rate of {:.3g}', peak_rate), '') AS at_rate
    FROM facts WHERE kind IS NOT NULL
)
SELECT if(kind = 'collapsed', collapse_step, if(kind = 'large', early_step, NULL)) AS step, p.file_path, p.line, p.code,
       internal.warning_if(does_harm) AS severity,
       concat_ws(' ', CASE kind
           WHEN 'large' THEN format('One update changes the weights by {} their size{}.',
                                    if(greatest(early_ratio, usual_ratio) < 10,
                                       format('{:.0f}% of', 100 * greatest(early_ratio, usual_ratio)),
                                       format('{:.3g} times', greatest(early_ratio, usual_ratio))), at_rate)
           WHEN 'small' THEN format('No weight changes by more than {:.1e} of its size in a step{}.', most_ratio, at_rate)
           ELSE format('The learning rate falls from {:.3g} to under {:g}% of that by step {:,}, and ends at {:.2g}.',
                       peak_rate, 100 * $min_rate_share, collapse_step, last_rate) END,
           if(kind = 'large' AND peak_loss > $max_leap * first_loss AND NOT starts_with(outcome, 'The loss grows'),
              format('The loss leaps from {:.3g} to {:.3g}.', first_loss, peak_loss), NULL),
           nullif(outcome, ''),
           CASE kind WHEN 'large' THEN 'Lower the learning rate.'
                     WHEN 'small' THEN concat('Raise the learning rate', clipping, '.')
                     ELSE if(is_soon, if(has_schedule, 'Let it decay more slowly: a schedule counts steps, and not epochs.',
                                         'Let the code that sets it, such as a callback, lower it more slowly.'),
                             'The steps between were not traced: see how soon it falls.') END) AS message,
       internal.stalls(list_concat(['linear_stack'], if(kind = 'large' AND has_exploded, ['nonfinite'], []))) AS explains
FROM kinds
LEFT JOIN (FROM internal.roles($run) JOIN internal.part_places($run) USING (part_id)
           WHERE role IN ('optimizer', 'update') ORDER BY part_id LIMIT 1) AS p ON true
LEFT JOIN settings ON true
UNION ALL BY NAME
SELECT 'info' AS severity, 'Not judged: the recording shows no update that can be held against its weights.' AS message
FROM facts WHERE traced_count = 0 AND step_count > 0;
