-- title: Updates that are far too large or small for the weights, or a schedule that collapses
-- use: A rule of `check`, placed where the optimizer is made. Warm-up, and decay towards the end, are spared.
-- needs: max_value
-- param: max_update DOUBLE = 0.5 | Of an update's norm to the weights'. Healthy steps have 0.001 to 0.1,
--   and Adam's first up to 0.3.
-- param: min_update DOUBLE = 0.0001 | The same, for the weight that moves most. That is a tenth of the least that is usual.
-- param: min_rate_share DOUBLE = 0.01 | The share of its peak that the rate must keep for a third of the run.

WITH moves AS MATERIALIZED (FROM internal.weight_moves($run)),
steps AS (
    SELECT step, sqrt(sum(update_norm ** 2) / sum(weight_norm ** 2)) AS ratio, min(step) OVER () + 10 > step AS is_early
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
    SELECT *, collapse_step <= first_step + step_count / 3 AS is_soon
    FROM updates, fastest, internal.rate_course($run, $min_rate_share), internal.run_progress($run)
),
kinds AS (
    SELECT *, CASE
        WHEN greatest(early_ratio, 2 * usual_ratio) > $max_update AND (peak_loss > 2 * first_loss OR share > $flat_share) THEN 'large'
        -- One drop is a stage of fine-tuning.
        WHEN high_step < first_step + step_count / 3 AND if(is_soon, rate_count > 2, share > $flat_share)
             AND last_rate <= 0.1 * $min_rate_share * peak_rate THEN 'collapsed'
        WHEN has_gradient AND NOT is_rising AND share IS NOT NULL
             AND (most_ratio < $min_update OR most_ratio * step_count < 200 * $min_update) THEN 'small'
    END AS kind,
    CASE kind
        WHEN 'large' THEN share > $flat_share OR has_exploded AND share IS NULL
                          OR share > $good_share AND early_ratio > 2 * $max_update AND peak_loss > 5 * first_loss
        -- Between the steps whose rate is known, it may have fallen slowly.
        WHEN 'collapsed' THEN share > $good_share AND is_soon
        ELSE share > $flat_share END AS does_harm,
    coalesce(format(', at a learning rate of {:.3g}', peak_rate), '') AS at_rate
    FROM facts WHERE kind IS NOT NULL
)
SELECT if(kind = 'collapsed', collapse_step, if(kind = 'large', early_step, NULL)) AS step, p.file_path, p.line, p.code,
       internal.warning_if(does_harm) AS severity,
       concat_ws(' ', CASE kind
           WHEN 'large' THEN format('One update changes the weights by {:,.0f}% of their size{}.',
                                    100 * greatest(early_ratio, usual_ratio), at_rate)
           WHEN 'small' THEN format('No weight changes by more than {:.1e} of its size in a step{}.', most_ratio, at_rate)
           ELSE format('The learning rate falls from {:.3g} to under {:g}% of that by step {:,}, and ends at {:.2g}.',
                       peak_rate, 100 * $min_rate_share, collapse_step, last_rate) END,
           if(kind = 'large' AND peak_loss > 2 * first_loss AND NOT starts_with(outcome, 'The loss grows'),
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
