-- title: Inputs that are far too large or small for the first weights, or unlike those of training
-- use: A rule of `check`, placed at the first weights. Inputs that a layer normalises are spared.
-- needs: max_value
-- param: max_rms DOUBLE = 20 | Initialisers expect about 1. Raw pixels have 100 or so.
-- param: min_size DOUBLE = 0.02 | The least that the largest input may be. Pixels that are divided by 255
--   twice have 0.004.
-- param: max_target_ratio DOUBLE = 10 | Small inputs are spared if the targets are at most this much larger,
--   since the weights then need not grow.
-- param: max_column_ratio DOUBLE = 50 | Of a column's size to the middle column's. Beyond it, the others are lost.
-- param: max_shift DOUBLE = 3 | How far other data may be from that of training, in its standard deviations
--   or as a factor of them. A split of the same data stays far below.
-- param: sure_shift DOUBLE = 30 | From there on it warns of data without labels too. Nearer, that may be a look
--   at data from elsewhere.
-- param: min_values INTEGER = 64 | The elements from which a mean and a standard deviation can be trusted.
-- param: max_error_ratio DOUBLE = 2 | Of the error on such data to that of training. Overfitting alone seldom
--   gives more while the data looks different too.

WITH progress AS MATERIALIZED (FROM internal.run_progress($run, p_min_run_steps := $min_run_steps, p_max_growth := $max_growth)),
parts AS MATERIALIZED (FROM internal.parts($run)),
firsts AS MATERIALIZED (
    SELECT k.*, sqrt(i.variance + i.mean * i.mean) AS rms, i.min_value, i.max_value,
           greatest(-i.min_value, i.max_value) AS size
    FROM internal.first_products($run) AS k JOIN parts AS i ON i.part_id = k.input_part_id
    WHERE k.is_first
),
columns AS (
    SELECT part_id AS input_part_id, list_transform(arg_min(mean_squares, step), lambda square: sqrt(abs(square))) AS sizes,
           list_max(sizes) AS largest, list_position(sizes, largest) - 1 AS wildest,
           -- Of two columns, the middle one is the smaller.
           list_aggregate(list_filter(sizes, lambda each: each > 0), 'quantile_disc', 0.5) AS middle
    FROM internal.column_links WHERE run_id = internal.run_named($run) GROUP BY part_id
),
-- Inputs may be as small as the values that are to be predicted from them.
targets AS (
    SELECT max(t.first_rms) AS target_rms FROM internal.criteria($run) AS c JOIN parts AS t ON t.part_id = c.target_part_id
    WHERE c.task = 'values'
),
scales AS (
    SELECT part_id, internal.warning_if(share > $good_share OR has_exploded AND share IS NULL) AS severity, CASE
        WHEN largest > $max_rms AND largest > $max_column_ratio * middle
            THEN format('Column {} of the input of {} has a size of {:.3g}, and the middle one {:.3g} (root mean square), '
                        || 'so it drowns the others. {} Standardise each column.', wildest, subject, largest, middle, outcome)
        WHEN rms > $max_rms AND NOT is_normalised
            THEN format('The input of {} runs from {:.3g} to {:.3g}, and its weights are made for sizes near 1. {} '
                        || 'Scale or standardise the input.', subject, min_value, max_value, outcome)
        WHEN size = 0
            THEN format('The input of {} is all zeros. {} Look at how it is scaled or cast.', subject, outcome)
        WHEN size < $min_size AND NOT coalesce(target_rms < $max_target_ratio * rms, false)
            THEN format('No input of {} is larger than {:.2g}, and its weights are made for sizes near 1. {} {}',
                        subject, size, outcome,
                        if(size BETWEEN 0.5 / 255 AND 1.001 / 255, 'Pixels are that small if they are divided by 255 twice.',
                           'Scale or standardise the input.'))
    END AS message,
    internal.stalls(list_concat(['initialization', 'learning_rate', 'regularization', 'linear_stack'],
                                if(has_exploded, ['nonfinite'], []))) AS explains
    FROM firsts LEFT JOIN columns USING (input_part_id), targets, progress
    -- The first state of a recurrent layer is zero too.
    WHERE message IS NOT NULL AND (size > 0 OR NOT EXISTS (FROM firsts WHERE size > 0))
    ORDER BY tensor_id LIMIT 1
),
shifts AS (
    SELECT part_id, message, internal.warning_if(coalesce(
               e.share > $max_error_ratio * coalesce(g.share, 0) OR e.share > $flat_share, distance > $sure_shift)) AS severity
    FROM internal.unlike_training($run, $min_values), internal.evaluation($run) AS e, progress AS g
    WHERE distance > $max_shift
)
SELECT p.* EXCLUDE (part_id), f.severity, f.message, f.explains
FROM (FROM scales UNION ALL BY NAME FROM shifts) AS f
JOIN internal.part_places($run) AS p USING (part_id)
ORDER BY f.explains NULLS LAST;
