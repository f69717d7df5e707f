-- title: The losses, rates, metrics and logged numbers of some runs
-- column: stem | Its name without numbers, which Keras gives metrics and outputs as it goes.
-- column: number | Which of the `total` of that stem it is.
-- column: slack | What is lost of a batch's share in the float32 total that Keras keeps of an epoch.
-- column: is_reported | Whether it is one of Keras's figures, and not read in a traced step. It has the time of their note.

WITH scalars AS (
    SELECT * REPLACE (if(split = 'train', internal.training_split(epoch, count(epoch) OVER (PARTITION BY run_id) > 0), split) AS split)
    FROM internal.scalar_links JOIN internal.listed($run_ids) USING (run_id)
)
SELECT run_id, split, name, step, epoch, max(wall_time) AS wall_time, avg(value) AS mean, abs(mean) AS magnitude,
       CASE WHEN regexp_full_match(name, '(.*_)?loss(_\d+)?') THEN 'loss'
            WHEN starts_with(name, 'learning_rate') THEN 'rate' ELSE 'metric' END AS kind,
       regexp_replace(name, '_\d+', '', 'g') AS stem, dense_rank() OVER (akin ORDER BY len(name), name) AS number,
       count(DISTINCT name) OVER akin AS total,
       if(epoch IS NULL OR kind = 'rate', 0,
          2.4e-7 * sum(if(isfinite(mean), magnitude, 0)) OVER (PARTITION BY run_id, split, name, epoch ORDER BY step)) AS slack,
       bool_and((run_id, wall_time) IN (SELECT (run_id, wall_time) FROM internal.annotations JOIN internal.listed($run_ids) USING (run_id)
                                        WHERE kind = 'batches')) AS is_reported
FROM scalars
GROUP BY run_id, split, name, step, epoch
WINDOW akin AS (PARTITION BY run_id, split, regexp_replace(name, '_\d+', '', 'g'));
