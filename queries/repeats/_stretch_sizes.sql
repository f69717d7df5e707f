-- title: The size of each signal of some runs in each stretch of the steps that the baseline and the candidate have
-- column: layer_path | The baseline's.
-- column: level | The logarithm of its mean size; for one that may be 0 or less, that size over its largest.
-- column: scale | That largest, or NULL for logarithms.

WITH sizes AS (
    SELECT s.run_id, s.kind, s.split, if(s.owner_path = '', '', l.baseline_path) AS layer_path,
           -- The norm of one small variable varies too wildly, so a layer's count as one.
           if(s.variable_id IS NULL, s.name, '') AS name, s.step, any_value(s.rank) AS rank,
           CASE WHEN max(s.nonfinite_count) > 0 THEN 'nan'::DOUBLE
                WHEN s.kind IN ('loss', 'rate', 'metric', 'trained') THEN avg(s.mean)
                ELSE sqrt(sum(s.mean ** 2 + coalesce(s.spread, 0) ** 2) / max(s.turn)) END AS size
    FROM query_table($series) AS s
    LEFT JOIN query_table($layers) AS l ON (l.candidate_id, l.layer_path) = (s.run_id, s.layer_path)
    -- A rate that a callback lowers at a plateau does so when it will.
    WHERE s.is_noise IS NOT true AND s.kind NOT IN ('new_weight', 'final_weight') AND (s.kind <> 'rate' OR s.step = 0)
    GROUP BY s.run_id, s.kind, s.split, 4, 5, s.step
), shared AS (
    FROM sizes WHERE layer_path IS NOT NULL AND size IS NOT NULL
    QUALIFY count(*) FILTER (run_id IN ($baseline_id, $candidate_id)) OVER (PARTITION BY kind, split, layer_path, name, step) = 2
), stretched AS (
    -- Training changes fastest at first, so stretches double until they are an eighth of the run.
    SELECT *, greatest(ceil((max(step) OVER (PARTITION BY split) + 1) / 8), 4) AS width,
           if(step < width, floor(log2(step + 1)) - 64, floor(step / width)) AS stretch,
           if(kind IN ('metric', 'trained') OR kind = 'loss' AND bool_or(size <= 0) OVER signal,
              coalesce(nullif(max(abs(size)) FILTER (isfinite(size)) OVER signal, 0), 1), NULL) AS scale,
           var_samp(if(isfinite(size), ln(abs(size) + 1e-12), NULL)) OVER (PARTITION BY run_id, kind, split, layer_path, name) AS scatter
    FROM shared WINDOW signal AS (PARTITION BY kind, split, layer_path, name)
)
SELECT run_id, kind, split, layer_path, name, rank, scale, min(step) AS first_step, max(step) AS last_step,
       if(scale IS NULL, ln(avg(abs(size)) + 1e-12), avg(size) / scale) AS level,
       -- Repeats may all shuffle alike. Another order is no change, so a batch's own chance counts too.
       if(kind IN ('input', 'target'), any_value(scatter) / count(*), 0) AS chance_variance
FROM stretched GROUP BY run_id, kind, split, layer_path, name, rank, scale, stretch
-- A repeat that stops within a stretch says nothing of it.
QUALIFY count(*) = max(count(*)) OVER (PARTITION BY kind, split, layer_path, name, stretch);
