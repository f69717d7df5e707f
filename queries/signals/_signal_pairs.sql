-- title: Each signal of a candidate against its like in the baseline
-- column: error | The largest change in a statistic, as a share of the baseline's size; 1 for one of shape or finiteness.
-- column: is_slight | Whether the change is too small for its share to mean anything, as in a value near zero.
-- column: is_end | Whether it is what the model is for. An inner layer may differ to no effect.
-- column: is_no_rounding | Whether no layer's low precision can explain it, as in data, or the loss of equal outputs.
-- column: is_new | Whether its layer has no like, so that there is nothing to compare.

WITH builds AS MATERIALIZED (FROM internal.builds(list_append($candidate_ids, $baseline_id))),
lasts AS MATERIALIZED (
    SELECT run_id, split, arg_max(owner_path, (wall_time, op_id)) AS layer_path FROM query_table($series)
    WHERE kind = 'output' AND split = 'call' AND NOT contains(layer_path, '/') GROUP BY ALL
), stand_ins AS (
    -- Where a layer at the end of the calls was added or removed, the two last outputs are compared.
    SELECT c.run_id, c.split, c.layer_path, b.layer_path AS baseline_path
    FROM lasts AS c JOIN lasts AS b ON b.run_id = $baseline_id AND b.split = c.split
    LEFT JOIN query_table($layers) AS l
        ON l.candidate_id = c.run_id AND (l.layer_path = c.layer_path OR l.baseline_path = b.layer_path)
    GROUP BY ALL HAVING count(l.layer_path) = 1 AND NOT bool_or((l.layer_path, l.baseline_path) = (c.layer_path, b.layer_path))
), paired AS MATERIALIZED (
    SELECT c.run_id AS candidate_id, c.* EXCLUDE (run_id, magnitude, slack, stem, number, total, is_reported), b.tensor_id AS baseline_tensor_id,
           b.mean AS baseline_mean, c.owner_path <> '' AND l.baseline_path IS NULL AND c.kind = 'output' AS is_new,
           c.kind = 'output' AND NOT contains(c.layer_path, '/') AS is_outermost,
           CASE WHEN b.dtype <> c.dtype THEN 'dtype'
                WHEN b.element_count <> c.element_count OR is_outermost AND b.shape <> c.shape THEN 'shape'
                WHEN is_outermost AND b.output_count <> c.output_count THEN 'outputs'
                WHEN b.nonfinite_count <> c.nonfinite_count OR b.mean <> c.mean AND NOT isfinite(b.mean - c.mean)
                    THEN 'nonfinite' END AS form,
           greatest(abs(b.min_value - c.min_value), abs(b.max_value - c.max_value), abs(b.spread - c.spread),
                    if(b.mean = c.mean, 0, abs(b.mean - c.mean)),
                    if(isfinite(b.projection - c.projection), abs(b.projection - c.projection) / 4, NULL)) AS gap,
           greatest(internal.extreme_error(c.dtype, b.min_value, c.min_value, p_atol := $atol),
                    internal.extreme_error(c.dtype, b.max_value, c.max_value, p_atol := $atol)) AS extreme_error,
           b.magnitude AS size, coalesce(gap <= 1e-6 + coalesce(b.slack, 0), false) AND form IS NULL AND c.kind <> 'rate' AS is_slight,
           -- A learning rate is often tiny on purpose.
           coalesce($atol, if(c.kind = 'rate', 0, 1e-6)) + $rtol * if(isfinite(size), size, 0) + coalesce(b.slack, 0) AS tolerance
    FROM query_table($series) AS c
    JOIN builds AS own USING (run_id)
    JOIN builds AS other ON other.run_id = $baseline_id
    LEFT JOIN internal.overruns($baseline_id, $series) AS x ON x.candidate_id = c.run_id
    LEFT JOIN query_table($layers) AS l ON l.candidate_id = c.run_id AND l.layer_path = c.layer_path
    LEFT JOIN stand_ins AS i ON i.run_id = c.run_id AND i.split = c.split AND i.layer_path = c.layer_path
    LEFT JOIN (FROM query_table($series) WHERE run_id = $baseline_id) AS b
        ON hash(b.kind, b.split, b.stem, b.step, b.turn) = hash(c.kind, c.split, c.stem, c.step, c.turn)
        AND b.owner_path = if(c.owner_path = '', '', coalesce(i.baseline_path, l.baseline_path))
        AND if(b.total = c.total, b.number = c.number, b.name = c.name)
    WHERE c.run_id IN (SELECT unnest($candidate_ids))
      -- Keras's figures stand only against their like: a faithful run has the loss that was differentiated in their place.
      AND own.is_faithful = other.is_faithful AND (own.is_faithful OR c.is_reported AND b.is_reported)
      AND (b.run_id IS NOT NULL OR is_new) AND (c.is_noise AND b.is_noise AND c.kind <> 'gradient') IS NOT true
      AND (c.split IN ('train', 'validation') OR (c.wall_time >= x.cut_at OR b.wall_time >= x.baseline_cut_at) IS NOT true)
      -- Keras gives one figure for the batches of a call, and counts only training by batches.
      AND (own.grouping = other.grouping OR c.split = 'validation'
           OR c.split = 'train' AND c.step IN (SELECT step FROM query_table($series) AS t WHERE t.run_id = c.run_id AND t.kind = 'gradient')
              AND c.kind <> 'metric' AND (c.kind <> 'loss' OR c.name = 'loss') AND own.is_faithful)
), steps AS (
    SELECT candidate_id, split, step, max(gap) FILTER (kind = 'output') AS output_gap,
           bool_or(bool_or(kind = 'loss')) OVER (PARTITION BY candidate_id, split) AS has_loss
    FROM paired GROUP BY candidate_id, split, step
)
SELECT p.* EXCLUDE (form, size, tolerance, extreme_error, is_outermost) REPLACE (is_new AND NOT EXISTS (
           -- It may give what another layer did, as when an activation becomes a layer of its own.
           FROM query_table($series) AS b
           WHERE p.is_new AND b.run_id = $baseline_id AND (b.kind, b.split, b.step) = ('output', p.split, p.step)
             AND greatest(abs(b.mean - p.mean), abs(b.spread - p.spread), abs(b.projection - p.projection))
                 <= coalesce($atol, 1e-6) + $rtol * b.magnitude) AS is_new),
       coalesce(form, if(gap > tolerance OR extreme_error > $rtol, if(tensor_id IS NULL, 'values', 'statistics'), NULL)) AS difference,
       CASE WHEN form <> 'dtype' THEN 1 WHEN gap = 0 THEN 0
            ELSE greatest(gap / greatest(size, gap), extreme_error) END AS error,
       difference = 'dtype' OR difference IS NOT NULL AND error > internal.rounding('float32')
           AND (kind IN ('input', 'target') OR kind = 'loss' AND s.output_gap = 0) AS is_no_rounding,
       if(kind <> 'output', tensor_id IS NULL, baseline_tensor_id IS NOT NULL AND is_outermost AND NOT s.has_loss) AS is_end
FROM paired AS p JOIN steps AS s ON s.candidate_id = p.candidate_id AND s.split = p.split AND s.step IS NOT DISTINCT FROM p.step;
