-- title: Units that start alike and stay alike, or first weights that saturate or fade
-- use: A rule of `check`. A last layer or a residual branch that starts at zero is spared.
-- needs: max_value
-- param: max_gain DOUBLE = 3 | By how much a layer may scale its input up, or its inverse down. The usual
--   initialisers give 0.5 to 2.
-- param: max_rms DOUBLE = 20 | How large the layers together may make an input of size 1. Healthy
--   networks stay within a few times that.
-- param: max_squashed_rms DOUBLE = 4 | The same before a sigmoid or a tanh, which is flat from there on.
-- param: min_rms DOUBLE = 0.01 | How small they may make it by the last layer, whose gradient is as small.
-- param: min_gain DOUBLE = 0.1 | If every hidden layer scales its input by less, it fades whatever is left of it.
-- param: max_bias DOUBLE = 1 | The first bias of a hidden layer. That of an LSTM's forget gate is 1.

WITH parts AS MATERIALIZED (FROM internal.parts($run)),
layers AS MATERIALIZED (
    SELECT k.*, w.first_rms AS weight_rms, w.first_mean AS weight, w.first_variance <= 1e-10 * w.first_mean ** 2 AS starts_alike,
           w.last_variance <= 1e-10 * w.last_mean ** 2 AS ends_alike, w.step_count, b.first_mean AS bias,
           -- Units that differ get different gradients, and so different biases.
           b.last_variance <= 1e-4 * b.last_mean ** 2 AS has_equal_biases,
           max(if(k.is_first, k.input_rms, NULL)) OVER () AS data_rms
    FROM internal.first_products($run) AS k JOIN parts AS w ON w.part_id = k.weight_part_id
    LEFT JOIN parts AS b ON b.part_id = k.bias_part_id
    WHERE k.is_trained
),
whole AS (
    SELECT bool_and(starts_alike) AS all_alike, max(input_rms) FILTER (NOT is_hidden AND NOT is_first) AS last_rms,
           count(*) FILTER (is_hidden) > 1 AND bool_and(gain < $min_gain AND NOT is_normalised) FILTER (is_hidden) AS all_fade
    FROM layers
),
kinds AS (
    SELECT l.*, g.outcome, w.last_rms, CASE
        WHEN is_hidden AND starts_alike AND width > 1 AND l.step_count > 1
             AND (ends_alike OR coalesce(has_equal_biases, all_alike)) THEN 'alike'
        WHEN is_normalised THEN NULL
        WHEN gain > $max_gain AND output_rms > if(is_squashed, $max_squashed_rms, $max_rms) * greatest(data_rms, 1) THEN 'large'
        WHEN is_hidden AND abs(bias) > $max_bias AND abs(bias) > $max_gain * output_rms THEN 'shifted'
        WHEN is_hidden AND gain < 1 / $max_gain AND (last_rms < $min_rms * least(data_rms, 1) OR all_fade) THEN 'small'
    END AS kind,
    CASE kind WHEN 'alike' THEN coalesce(share > $good_share, true)
              WHEN 'large' THEN share > $good_share OR has_exploded AND share IS NULL
              ELSE share > least($poor_share, $flat_share) END AS does_harm,
    if(has_exploded AND kind = 'large', ['nonfinite'], []) AS sequels
    FROM layers AS l, whole AS w, internal.run_progress($run, p_min_run_steps := $min_run_steps, p_max_growth := $max_growth) AS g
    WHERE kind IS NOT NULL
),
-- Of the layers that scale too much, the first is the one to name, though the harm shows later.
found AS (
    SELECT *, count(*) OVER (PARTITION BY kind) AS layer_count FROM kinds
    ORDER BY kind <> 'alike', does_harm DESC NULLS LAST, tensor_id LIMIT 1
)
SELECT p.* EXCLUDE (part_id) REPLACE (coalesce(m.file_path, p.file_path) AS file_path, coalesce(m.line, p.line) AS line,
                                      coalesce(m.code, p.code) AS code),
       internal.warning_if(does_harm) AS severity,
       concat_ws(' ', CASE kind
           WHEN 'alike' THEN format('Every weight of {} starts at {:.3g}, so its {} units get the same gradient and act as one.',
                                    subject, weight, width)
           WHEN 'shifted' THEN format('The bias of {} starts at {:.3g}, and its weights add only {:.2g} to that (root mean square).',
                                      subject, bias, output_rms)
           ELSE format('{} starts with weights of size {:.2g}, which turn an input of {:.2g} into {:.2g} (root mean square).',
                       internal.capitalised(subject), weight_rms, input_rms, output_rms) END,
           internal.others(layer_count), nullif(outcome, ''),
           if(kind = 'shifted', 'Start the bias at zero.', 'Use a random initialiser that minds the width, such as Glorot''s or He''s.')
       ) AS message,
       internal.stalls(list_concat(['learning_rate', 'linear_stack'], sequels)) AS explains
FROM found JOIN internal.part_places($run) AS p USING (part_id)
LEFT JOIN internal.own_variables($run) AS m ON m.variable_id = found.variable_id;
