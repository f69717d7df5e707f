-- title: Each signal of a candidate against its like in the baseline
-- column: error | The largest change in a statistic, as a share of the baseline's size; 1 for one of form.
-- column: is_slight | Whether the change is too small for its share to mean anything, as in a value near zero.
-- column: is_end | Whether it is what the model is for. An inner layer may differ to no effect.
-- column: is_new | Whether its layer has no like, so that there is nothing to compare.

WITH builds AS MATERIALIZED (FROM internal.builds(list_append($candidate_ids, $baseline_id))),
paired AS (
    SELECT c.run_id AS candidate_id, c.* EXCLUDE (run_id, magnitude, slack), b.tensor_id AS baseline_tensor_id,
           b.mean AS baseline_mean, c.owner_path <> '' AND l.baseline_path IS NULL AND c.kind = 'output' AS is_new,
           CASE WHEN b.dtype <> c.dtype THEN 'dtype'
                WHEN b.element_count <> c.element_count THEN 'shape'
                WHEN b.nonfinite_count <> c.nonfinite_count OR b.mean <> c.mean AND NOT isfinite(b.mean - c.mean)
                    THEN 'nonfinite' END AS form,
           greatest(abs(b.min_value - c.min_value), abs(b.max_value - c.max_value), abs(b.spread - c.spread),
                    if(b.mean = c.mean, 0, abs(b.mean - c.mean)),
                    if(isfinite(b.projection - c.projection), abs(b.projection - c.projection) / 4, NULL)) AS gap,
           b.magnitude AS size, coalesce(gap <= 1e-6 + coalesce(b.slack, 0), false) AND form IS NULL AND c.kind <> 'rate' AS is_slight,
           -- A learning rate is often tiny on purpose.
           coalesce($atol, if(c.kind = 'rate', 0, 1e-6)) + $rtol * if(isfinite(size), size, 0) + coalesce(b.slack, 0) AS tolerance
    FROM query_table($series) AS c
    JOIN builds AS own USING (run_id)
    JOIN builds AS other ON other.run_id = $baseline_id
    LEFT JOIN internal.overruns($baseline_id, $series) AS x ON x.candidate_id = c.run_id
    LEFT JOIN query_table($layers) AS l ON (l.candidate_id, l.layer_path) = (c.run_id, c.layer_path)
    LEFT JOIN (FROM query_table($series) WHERE run_id = $baseline_id) AS b
        ON (b.kind, b.split, b.name, b.step, b.turn) = (c.kind, c.split, c.name, c.step, c.turn)
        AND b.owner_path = if(c.owner_path = '', '', l.baseline_path)
    WHERE c.run_id IN (SELECT unnest($candidate_ids)) AND own.is_faithful AND other.is_faithful
      AND (b.run_id IS NOT NULL OR is_new) AND (c.is_noise AND b.is_noise AND c.kind <> 'gradient') IS NOT true
      AND (c.split IN ('train', 'validation') OR (c.wall_time >= x.cut_at OR b.wall_time >= x.baseline_cut_at) IS NOT true)
      -- Keras gives one figure for the batches of a call, and counts only training by batches.
      AND (own.grouping = other.grouping OR c.split = 'validation'
           OR c.split = 'train' AND c.step IN (SELECT step FROM query_table($series) AS t WHERE t.run_id = c.run_id AND t.kind = 'gradient')
              AND c.kind <> 'metric' AND (c.kind <> 'loss' OR c.name = 'loss'))
)
SELECT * EXCLUDE (form, size, tolerance) REPLACE (is_new AND NOT EXISTS (
           -- It may give what another layer did, as when an activation becomes a layer of its own.
           FROM query_table($series) AS b
           WHERE p.is_new AND b.run_id = $baseline_id AND (b.kind, b.split, b.step) = ('output', p.split, p.step)
             AND greatest(abs(b.mean - p.mean), abs(b.spread - p.spread), abs(b.projection - p.projection))
                 <= coalesce($atol, 1e-6) + $rtol * b.magnitude) AS is_new),
       coalesce(form, if(gap > tolerance, if(tensor_id IS NULL, 'values', 'statistics'), NULL)) AS difference,
       CASE WHEN form IS NOT NULL THEN 1 WHEN gap = 0 THEN 0
            ELSE gap / greatest(size, gap) END AS error,
       CASE WHEN kind <> 'output' THEN tensor_id IS NULL
            ELSE baseline_tensor_id IS NOT NULL AND NOT contains(layer_path, '/')
                 AND NOT bool_or(kind = 'loss') OVER (PARTITION BY candidate_id, split) END AS is_end
FROM paired AS p;
