-- title: Each tensor of a candidate against its like in the baseline, without decoding a value
-- param: step BIGINT = NULL | One step, or NULL for all.

WITH paired AS (
    SELECT p.candidate_id, p.confidence, p.baseline_node, c.node_id, p.is_other_op, p.is_constant, p.is_library, p.is_random,
           p.is_result, c.op_id, c.graph_id, c.counter_id, c.step, c.iteration, c.wall_time, c.tensor_id,
           c.device_name, c.dtype, c.blob_id, c.element_count,
           b.tensor_id AS baseline_tensor_id, b.blob_id AS baseline_blob_id, b.wall_time AS baseline_time,
           CASE
               WHEN b.blob_id IS NOT NULL AND c.blob_id IS NOT NULL THEN 'values'
               WHEN b.mean IS NOT NULL AND c.mean IS NOT NULL THEN 'statistics'
               WHEN b.nan_count IS NOT NULL AND c.nan_count IS NOT NULL THEN 'counts'
               WHEN b.has_nonfinite IS NOT NULL AND c.has_nonfinite IS NOT NULL THEN 'finiteness'
               WHEN b.element_count IS NOT NULL AND c.element_count IS NOT NULL THEN 'shapes'
           END AS compared_by,
           CASE
               WHEN b.dtype <> c.dtype THEN 'dtype'
               WHEN b.element_count <> c.element_count THEN 'shape'
               -- Whether a gradient keeps its reduced axes depends on TensorFlow's version.
               WHEN NOT p.is_automatic AND (b.rank <> c.rank
                   OR b.shape[1] + c.shape[1] IS NOT NULL AND b.shape <> c.shape) THEN 'shape'
               WHEN b.has_nonfinite <> c.has_nonfinite OR b.nan_count <> c.nan_count
                   OR b.pos_inf_count <> c.pos_inf_count OR b.neg_inf_count <> c.neg_inf_count
                   THEN 'nonfinite'
           END AS plain_difference,
           b.neg_count <> c.neg_count OR b.pos_count <> c.pos_count AS signs_differ,
           -- No statistic moves further than the element that moves most.
           greatest(abs(b.min_value - c.min_value), abs(b.max_value - c.max_value), abs(b.mean - c.mean),
                    if(isfinite(b.variance + c.variance), abs(sqrt(abs(b.variance)) - sqrt(abs(c.variance))), NULL)) AS size_gap,
           -- This one moves as a typical element does, give or take a chance factor.
           greatest(size_gap, if(b.shape = c.shape, abs(b.projection - c.projection) / 4, NULL)) AS gap,
           compared_by = 'values' OR b.projection + c.projection IS NOT NULL AS sees_order,
           greatest(abs(b.min_value), abs(b.max_value)) AS magnitude,
           greatest(internal.extreme_error(c.dtype, b.min_value, c.min_value, p_atol := $atol),
                    internal.extreme_error(c.dtype, b.max_value, c.max_value, p_atol := $atol)) AS extreme_error,
           greatest(gap / nullif(greatest(magnitude, gap), 0), extreme_error) AS error,
           -- A constant has no rounding error, and is often tiny on purpose.
           coalesce($atol, if(p.is_constant, 0, 1e-6))::DOUBLE AS atol,
           internal.digest(compared_by, c.blob_id, c.max_value, c.pos_count, c.element_count, c.has_nonfinite)
               AS digest,
           internal.digest(compared_by, b.blob_id, b.max_value, b.pos_count, b.element_count, b.has_nonfinite)
               AS baseline_digest
    FROM internal.node_tensors($candidate_ids, $step) AS c
    JOIN query_table($outputs) AS p
        ON p.candidate_id = c.run_id AND p.node_id = c.node_id
    -- One key, or DuckDB may first pair all tensors of one step.
    JOIN internal.node_tensors([$baseline_id], $step) AS b
        ON hash(b.node_id, b.slot, b.step, b.turn) = hash(p.baseline_node, coalesce(p.baseline_slot, c.slot), c.step, c.turn)
    WHERE c.slot = coalesce(p.slot, c.slot)
        AND (NOT p.is_appended OR b.dtype = c.dtype AND b.element_count = c.element_count)
        AND (NOT p.floats_only OR coalesce(internal.is_float(c.dtype), true))
), judged AS (
    -- What the summaries alone prove. Floats whose bytes differ and summaries agree stay undecided.
    SELECT * EXCLUDE (plain_difference, signs_differ), CASE
        WHEN plain_difference IS NOT NULL THEN plain_difference
        WHEN blob_id = baseline_blob_id THEN NULL
        WHEN compared_by = 'values' AND NOT internal.is_float(dtype) THEN 'values'
        WHEN isfinite(gap) AND gap > atol + ($rtol + 1e-12) * magnitude OR extreme_error > $rtol THEN compared_by
        WHEN compared_by = 'counts' AND signs_differ THEN 'counts'
    END AS apparent
    FROM paired WHERE compared_by IS NOT NULL
), elements AS MATERIALIZED (
    SELECT * FROM internal.element_digests(list_append($candidate_ids, $baseline_id))
), settled AS (
    -- tf.data works on several elements at once, so theirs may be the same in another order.
    SELECT *, hash($baseline_id, baseline_node, digest) IN (SELECT digest FROM elements)
        OR hash(candidate_id, node_id, baseline_digest) IN (SELECT digest FROM elements) AS is_elsewhere
    FROM judged
)
SELECT * EXCLUDE (apparent, is_elsewhere, digest, baseline_digest),
       size_gap <= atol + $rtol * magnitude AND (extreme_error > $rtol) IS NOT true AS is_reordered,
       if(is_elsewhere, NULL, apparent) AS difference,
       apparent IS NULL AND NOT is_elsewhere AND coalesce(blob_id <> baseline_blob_id, false)
           -- A model's own signals judge Keras's ops, of which most differ by rounding.
           AND NOT (is_library AND candidate_id IN (SELECT run_id FROM internal.signal_links)) AS is_undecided
FROM settled;
