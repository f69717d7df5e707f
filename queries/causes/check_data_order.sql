-- title: The same batch again and again, or batches of one class
-- use: A rule of `check`. Descent on the full batch, and the real and fake batches of a GAN, are spared.
-- needs: max_value
-- param: min_steps INTEGER = 8 | The steps that must be traced. Fewer do not show an order.
-- param: min_data DOUBLE = 3 | How many times the batch's rows the data must have. Less may be the
--   training part of a split.
-- param: min_rows INTEGER = 8 | The rows of a batch whose classes count. Fewer are often alike by chance.
-- param: min_pure_share DOUBLE = 0.5 | The share of batches that must have one class each. Shuffled data has
--   next to none of the rarer class.
-- param: sorted_share DOUBLE = 0.75 | From this share on it warns although the run learns. Sorted rows give
--   hardly a mixed batch, and a time series has only runs of one class.

WITH progress AS MATERIALIZED (FROM internal.run_progress($run, p_min_run_steps := $min_run_steps)),
roles AS MATERIALIZED (FROM internal.roles($run)),
batches AS (
    SELECT arg_min(part_id, tensor_id) AS part_id, max(step_count) AS step_count, arg_min(shape[1], tensor_id) AS row_count,
           bool_and(distinct_count = 1) AS is_same
    FROM roles JOIN internal.parts($run) USING (part_id)
    WHERE role = 'batch' AND step_count >= $min_steps
),
sources AS (
    SELECT arg_max(name, (name <> '', row_count)) AS name, max(row_count) AS row_count
    FROM (SELECT name, try_cast(details ->> 'rows' AS BIGINT) AS row_count FROM roles
          WHERE role = 'larger_array' AND (details ->> 'holds_batch') = 'true')
),
classes AS (
    SELECT arg_min(criterion_id, step) AS part_id, count(*) AS batch_count, count(sole_class) AS pure_count,
           count(DISTINCT sole_class) AS class_count
    FROM internal.batch_classes($run) WHERE label_count >= $min_rows
),
found AS (
    SELECT b.part_id, g.step_count >= $min_run_steps AS is_sure,  -- A smoke test may well repeat a batch.
           format('All {:,} traced steps train on the same {:,} rows, and {} has {:,}. Make the iterator once, '
                  || 'outside the loop, or move the index or the seed on at each step.',
                  b.step_count, b.row_count, if(s.name = '', 'the dataset', '`' || s.name || '`'), s.row_count) AS message
    FROM batches AS b, sources AS s, progress AS g
    WHERE b.is_same AND s.row_count >= $min_data * b.row_count
      -- If just the other rows are evaluated, these are the training part of a split.
      AND NOT EXISTS (FROM internal.parts($run) AS rest WHERE rest.shape[1] = s.row_count - b.row_count)
    UNION ALL
    SELECT part_id, pure_count >= $sorted_share * batch_count OR coalesce(share > least($poor_share, $flat_share), true),
           format('{:,} of the {:,} traced batches have one class each, so the model can follow the class of the moment. '
                  || 'Shuffle the rows before they are batched, with a buffer as large as the data.', pure_count, batch_count)
    FROM classes, progress
    WHERE batch_count >= $min_steps AND class_count > 1 AND pure_count >= $min_pure_share * batch_count
      AND NOT is_adversarial
)
SELECT p.* EXCLUDE (part_id), internal.warning_if(f.is_sure) AS severity, f.message,
       internal.stalls(['learning_rate']) AS explains
FROM found AS f JOIN internal.part_places($run) AS p USING (part_id)
UNION ALL BY NAME
SELECT 'info' AS severity,
       format('Not judged: fewer than {} of its batches were traced; `record --every N` traces more.', $min_steps) AS message
FROM batches AS b, progress AS g
WHERE b.step_count IS NULL AND g.step_count >= $min_steps
  AND internal.run_named($run) IN (FROM internal.sampled_runs);
