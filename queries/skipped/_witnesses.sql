-- title: The silent ops that would have left a trace, had they run

-- Most modes trace only some dtypes, and an op's record has none. So dtypes follow the edges.
WITH RECURSIVE silent AS MATERIALIZED (
    FROM internal.silent_ops($run) ANTI JOIN internal.noted_ops($run) USING (op_id)
),
ops AS (FROM internal.op_links WHERE run_id = internal.run_named($run) AND kind = 'graph'),
same_dtype AS MATERIALIZED (
    SELECT (e.op_id, unnest(if(internal.is_switch_op(o.op_type), [0, 1], [coalesce(e.output_slot, 0)])))
               AS taker,
           (e.source_op_id, e.source_slot) AS source
    FROM internal.edge_links AS e JOIN ops AS o USING (run_id, op_id)
    WHERE e.source_op_id IN (SELECT op_id FROM ops) AND NOT contains(e.basis, 'order')
      AND (e.position IS NULL OR e.position = 0 AND internal.is_dtype_keeping_op(o.op_type))
),
traced_dtype(output) AS (
    SELECT (op_id, output_slot) FROM internal.site_links
    WHERE run_id = internal.run_named($run) AND op_id IS NOT NULL
    UNION
    SELECT (op_id, 0) FROM silent
    WHERE internal.is_float_op(op_type)
       OR internal.traces_all_dtypes($run) AND internal.is_arithmetic_op(op_type)
    UNION
    SELECT e.other
    FROM traced_dtype AS t
    JOIN (SELECT taker AS one, source AS other FROM same_dtype
          UNION ALL SELECT source, taker FROM same_dtype) AS e ON e.one = t.output
)
FROM silent
WHERE (op_id, 0) IN (SELECT output FROM traced_dtype)
  AND num_outputs = 1  -- A Session traces only the outputs that it needs.
  AND (op_type = 'Const' OR NOT internal.is_plumbing_op(op_type));
