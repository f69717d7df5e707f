-- title: A weight that is updated, and yet stays the same
-- use: A rule of `check`. One that is never written, as in a frozen layer, gives an info.
-- needs: zero_count
-- param: min_steps INTEGER = 3 | The steps in which it must have been read.

WITH RECURSIVE weights AS MATERIALIZED (FROM internal.rule_weights($run)),
edges AS MATERIALIZED (FROM internal.rule_edges($run)),
reads AS MATERIALIZED (
    SELECT variable_id, min(t.tensor_id) AS tensor_id, count(DISTINCT t.step) AS step_count,
           max(t.element_count) AS element_count, count(t.mean) > 0 AS has_values,
           min(hash(t.blob_id, t.min_value, t.max_value, t.mean, t.variance, t.zero_count))
           = max(hash(t.blob_id, t.min_value, t.max_value, t.mean, t.variance, t.zero_count)) AS is_same
    FROM (SELECT variable_id, unnest(read_op_ids) AS op_id FROM weights)
    JOIN internal.rule_tensors($run) AS t USING (op_id)
    WHERE contains(t.dtype, 'float')
    GROUP BY variable_id
    HAVING is_same AND step_count >= $min_steps AND NOT bool_or(t.has_nonfinite)
),
writes AS MATERIALIZED (
    SELECT w.variable_id, e.op_id, e.op_type, e.position, e.source_op_id, e.source_slot
    FROM (SELECT variable_id, unnest(write_op_ids) AS op_id FROM weights SEMI JOIN reads USING (variable_id)) AS w
    LEFT JOIN edges AS e USING (op_id)
),
-- Without values, only an update of exactly zero shows that nothing changed.
unchanged AS MATERIALIZED (
    SELECT variable_id FROM reads SEMI JOIN writes USING (variable_id) WHERE has_values
    UNION
    SELECT w.variable_id
    FROM writes AS w
    LEFT JOIN internal.rule_series($run) AS s ON s.op_id = w.source_op_id AND s.output_slot = w.source_slot
    WHERE w.position > 0
    GROUP BY w.variable_id
    HAVING bool_and(internal.is_increment_op(w.op_type) AND coalesce(s.last_nonzero_step < 0, false))
),
-- Back from the write, through the optimizer and its slots, to the gradients.
optimizer AS MATERIALIZED (
    SELECT op_id, output_slot, source_op_id, source_slot, source_is_gradient FROM edges
    WHERE is_gradient IS NOT true AND NOT internal.is_layer_op(coalesce(op_type, ''))
      -- IdentityN hands on each input as the output of that number.
      AND op_type IS DISTINCT FROM 'IdentityN'
    UNION ALL
    SELECT op_id, position, source_op_id, source_slot, source_is_gradient FROM edges
    WHERE op_type = 'IdentityN'
    UNION ALL
    SELECT r.op_id, NULL, w.op_id, NULL, false
    FROM main.variable_ops AS r JOIN main.variable_ops AS w USING (run_id, variable_id)
    WHERE r.run_id = internal.run_named($run) AND r.access = 'read' AND w.access = 'write'
      AND r.variable_id NOT IN (SELECT variable_id FROM weights)
),
feeding(variable_id, op_id, output_slot, is_gradient) AS (
    SELECT variable_id, op_id, NULL::INTEGER, false FROM writes SEMI JOIN unchanged USING (variable_id)
    UNION
    SELECT f.variable_id, e.source_op_id, e.source_slot::INTEGER, e.source_is_gradient IS true
    FROM feeding AS f JOIN optimizer AS e USING (op_id)
    WHERE coalesce(e.output_slot = f.output_slot, true)
),
-- A metric or a learning rate is written with the same value too, but not from a gradient.
stalled AS (
    SELECT f.variable_id, bool_and(coalesce(s.last_nonzero_step < 0, false)) AS gets_zeros
    FROM feeding AS f JOIN reads AS r USING (variable_id)
    LEFT JOIN internal.rule_series($run) AS s USING (op_id, output_slot)
    WHERE f.is_gradient
    GROUP BY f.variable_id
    HAVING NOT bool_or(f.op_id IN (FROM internal.rule_cancelled($run))
                       AND s.element_count IS NOT DISTINCT FROM r.element_count)
),
found AS (
    SELECT r.variable_id, r.tensor_id,
           internal.warning_if(NOT (s.gets_zeros AND EXISTS (FROM internal.unweighted_terms($run)))) AS severity,
           format('is updated, yet has the same value in all {:,} steps. ', r.step_count)
           || if(s.gets_zeros, 'Its gradient is zero: see zero_gradients.',
                 'The update is zero, or too small for its dtype: raise the learning rate, or keep '
                 || 'the variable in float32.') AS what
    FROM stalled AS s JOIN reads AS r USING (variable_id)
    UNION ALL
    SELECT r.variable_id, r.tensor_id, 'info',
           'is never written. If it is not meant to be frozen, pass it to the optimizer.'
    FROM reads AS r JOIN weights AS w USING (variable_id)
    WHERE w.write_op_ids IS NULL AND EXISTS (FROM edges WHERE is_gradient)
      AND list_has_any(w.read_op_ids, (SELECT list(op_id) FROM internal.rule_hidden_ops($run)))
),
made AS (
    SELECT v.variable_id, any_value(format(' made at line {}', o.line)) AS place
    FROM main.variable_ops AS v JOIN internal.ops_of($run) AS o USING (op_id)
    WHERE v.run_id = internal.run_named($run) AND v.access = 'create'
    GROUP BY v.variable_id
)
SELECT p.*, f.severity, concat('The variable', m.place, ' ', f.what) AS message
FROM found AS f LEFT JOIN made AS m USING (variable_id)
JOIN internal.rule_places($run) AS p USING (tensor_id)
UNION ALL BY NAME
SELECT 'info' AS severity,
       'Without values only an update of exactly zero can be seen, and not one that rounding loses; '
       || '`tfdbg-sql record` records them.' AS message
FROM reads SEMI JOIN writes USING (variable_id)
HAVING bool_or(NOT has_values) AND NOT EXISTS (FROM stalled)
ORDER BY severity DESC, tensor_id;
