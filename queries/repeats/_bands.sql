-- title: For each signal and stretch of steps, the band of the baseline and its repeats, and the candidate's place
-- param: levels VARCHAR | The name of the caller's rows of `stretch_sizes`.
-- column: distance | From the band's middle, in halves of its width. NULL with under two repeats there.

WITH spreads AS (
    SELECT kind, split, layer_path, name, rank, scale, first_step, last_step, any_value(own) AS own, count(other) AS run_count,
           avg(other) AS middle, if(run_count > 2, var_samp(other), NULL) AS variance,
           any_value(chance_variance) FILTER (run_id = $baseline_id) AS chance_variance
    FROM (SELECT *, if(run_id = $candidate_id, level, NULL) AS own,
                 if(run_id <> $candidate_id AND isfinite(level), level, NULL) AS other FROM query_table($levels))
    GROUP BY kind, split, layer_path, name, rank, scale, first_step, last_step
    HAVING bool_or(run_id = $baseline_id AND isfinite(level))
), bands AS (
    -- A few runs often agree by chance. So a stretch varies no less than its signal does on average,
    -- or than its kind does then, which about doubles the degrees of freedom; and no less than a
    -- hundredth, which is more than drift gives runs that were seeded alike.
    SELECT *, sqrt(if(variance IS NULL, NULL, 1 + 1 / run_count) * greatest(
                  variance, chance_variance, avg(variance) OVER (PARTITION BY kind, split, layer_path, name),
                  median(variance) OVER (PARTITION BY kind, split, first_step), 0.01 ** 2))
              * internal.student_bound($false_alarms / count(*) FILTER (kind <> 'trained') OVER (), 2 * greatest(run_count - 1, 1)) AS reach
    FROM spreads
)
SELECT kind, split, layer_path, name, rank, first_step, last_step,
       if(scale IS NULL, exp(middle - reach), scale * (middle - reach)) AS low,
       if(scale IS NULL, exp(middle + reach), scale * (middle + reach)) AS high,
       if(scale IS NULL, exp(middle), scale * middle) AS usual, if(scale IS NULL, exp(own), scale * own) AS value,
       if(isfinite(own), abs(own - middle) / reach, 'inf'::DOUBLE) AS distance
FROM bands
-- That a layer is trained is no matter of chance, and worth a row only where that changes.
WHERE kind <> 'trained' OR distance > 1;
