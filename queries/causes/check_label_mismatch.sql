-- title: Labels that the loss does not take, that are all alike, or that are far too large
-- use: A rule of `check`, placed at the loss. The constant labels of a GAN are spared.
-- needs: max_value
-- param: min_labels INTEGER = 100 | How many must be alike. Fewer may be so by chance, if a class is rare.
-- param: min_traced_labels INTEGER = 20 | How many of them must be traced. A watched run shows few.
-- param: spent_share DOUBLE = 0.01 | A loss that falls to this share of its first speaks for those not traced.
-- param: max_target DOUBLE = 100 | The size of targets that a model reaches soon. It starts at about 1.
-- param: min_reach DOUBLE = 0.15 | The share of such targets' size that the predictions must come to. With more
--   they are on their way.

WITH progress AS MATERIALIZED (FROM internal.run_progress($run, p_min_run_steps := $min_run_steps, p_max_growth := $max_growth)),
parts AS MATERIALIZED (FROM internal.parts($run)),
labels AS MATERIALIZED (
    SELECT c.part_id, c.task, c.activation, t.min_value AS low, t.max_value AS high, t.mean,
           t.element_count * t.step_count AS total, len(t.shape) AS rank, s.shape[-1] AS width,
           t.tensor_id, t.last_rms, s.last_rms AS reached, c.highest,
           format('from {:.3g} to {:.3g}', low, high) AS span,
           c.task = 'categorical' AND rank = 2 AND width > 1 AND low = 0 AND high = 1 AND t.mean * width < 1 - $max_row_error AS has_empty_rows
    FROM internal.criteria($run) AS c
    JOIN parts AS t ON t.part_id = c.target_part_id
    JOIN parts AS s ON s.part_id = c.scores_part_id
    WHERE c.has_labels AND t.step_count > 0
),
classes AS (
    SELECT min(sole_class) AS sole_class, bool_and(sole_class IS NOT NULL) AND min(sole_class) = max(sole_class) AS is_one,
           sum(label_count) AS label_count, count(DISTINCT step) AS batch_count, arg_min(criterion_id, step) AS part_id
    FROM internal.batch_classes($run)
),
excuses AS (
    SELECT -- A boundary condition is one term of several, and its target may well be constant.
           EXISTS (FROM labels WHERE low < high) OR EXISTS (FROM internal.roles($run) WHERE role = 'other_term') AS has_other_terms,
           -- Rows that are emptied in another way are mostly meant to be without a label.
           NOT EXISTS (FROM internal.ops_of($run) WHERE op_type = 'OneHot') AS may_be_unlabelled
),
found AS (
    SELECT part_id, tensor_id, (has_empty_rows AND may_be_unlabelled) IS NOT true AS is_sure, CASE
        WHEN task = 'binary' AND (low < -1e-3 OR high > 1.001)
            THEN format('The labels run {}, and a binary cross-entropy takes 0 to 1. Beyond that it has no minimum. {}',
                        span, if(low = round(low) AND high = round(high), 'Map them to 0 and 1.',
                                 'Scale them into that range, or use a squared error.'))
        WHEN task = 'categorical' AND (low < -1e-3 OR high > 1.001)
            THEN format('The labels run {}, and a categorical cross-entropy takes a row of probabilities. '
                        || 'Make them one-hot, or use the sparse loss for numbers of classes.', span)
        WHEN has_empty_rows
            THEN format('{:.0f}% of the rows have no label at all, as when one_hot is given a number beyond its {} classes. '
                        || 'Count the classes from 0.', 100 * (1 - mean * width), width)
        WHEN task = 'sparse' AND (low < 0 OR high >= width) AND width > 1
            THEN format('The labels run {}, and the output has the classes 0 to {}. Count them from 0, or add units.',
                        span, width - 1)
        WHEN task = 'margin' AND low = 0 AND high = 1
            THEN 'The labels are 0 and 1, and a hinge loss takes -1 and 1: a 0 teaches nothing. Use 2 * y - 1.'
        WHEN task = 'values' AND low = high AND total >= $min_labels AND activation IS NOT NULL
             AND NOT has_other_terms AND NOT is_adversarial
            THEN format('Every target is {:g}, so there is nothing to learn. Look at how they are made or cast.', low)
        WHEN task = 'values' AND isinf(highest) AND last_rms > $max_target AND reached < $min_reach * last_rms AND share > $flat_share
            THEN format('The targets run {}, and the predictions have only come to {:.3g} (root mean square). {} '
                        || 'Standardise the targets.', span, reached, outcome)
    END AS message
    FROM labels, excuses, progress
    UNION ALL
    SELECT part_id, NULL, label_count >= $min_labels OR late_loss < $spent_share * first_loss,
           format('All {:,} labels that were traced are of class {:g}, which leaves nothing to learn. '
                  || 'Look at how they are made or cast.', label_count::BIGINT, sole_class)
    FROM classes, progress
    WHERE is_one AND label_count * step_count >= $min_labels * batch_count AND label_count >= $min_traced_labels
      AND NOT is_adversarial
)
SELECT p.* EXCLUDE (part_id), internal.warning_if(f.is_sure) AS severity, f.message,
       list_append(internal.suspicions(), 'output_mismatch') AS explains
FROM found AS f JOIN internal.part_places($run) AS p USING (part_id)
WHERE f.message IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY p.file_path, p.line ORDER BY f.tensor_id, f.message) = 1
UNION ALL BY NAME FROM internal.unknown_loss($run);
