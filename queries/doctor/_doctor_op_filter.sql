-- title: Only some ops were recorded

-- TensorFlow does not note its filter. Its sign is an op that gives floats and has no summary.
WITH float_ops AS (
    SELECT o.op_id, o.op_type, o.kind, o.graph_id
    FROM internal.op_links AS o
    WHERE o.run_id = internal.run_named($run) AND internal.is_float_op(o.op_type)
),
sites AS (FROM internal.site_links AS s WHERE s.run_id = internal.run_named($run)),
-- An eager op's first execution nearly always settles it, so that the others need not be read.
doubtful AS (
    SELECT op_type FROM float_ops WHERE kind = 'eager'
    EXCEPT
    SELECT f.op_type FROM float_ops AS f JOIN internal.outputs AS o ON o.execution_id = f.op_id
    WHERE o.run_id = internal.run_named($run) AND (o.has_nonfinite IS NOT NULL OR o.dtype IS NOT NULL)
),
unseen AS (
    SELECT o.op_type
    FROM float_ops AS o
    JOIN internal.graph_links AS g ON g.run_id = internal.run_named($run) AND g.graph_id = o.graph_id
    WHERE g.role <> 'top' AND o.graph_id IN (SELECT graph_id FROM sites)
      AND NOT EXISTS (FROM internal.ledger AS l
                      WHERE l.run_id = internal.run_named($run) AND l.records_consumed = 1000)
    EXCEPT
    SELECT op_type FROM sites
    UNION
    SELECT e.op_type
    FROM internal.executions AS e JOIN internal.outputs AS o USING (run_id, execution_id)
    WHERE e.run_id = internal.run_named($run) AND internal.mode_name(e.mode) <> 'NO_TENSOR'
      AND e.op_type IN (FROM doubtful)
    GROUP BY e.op_type
    HAVING count(o.has_nonfinite) + count(o.dtype) = 0
),
signs AS (
    SELECT coalesce(
        (SELECT format('Only ops whose type matches {} were recorded', n.value)
         FROM internal.recorder_notes($run) AS n WHERE n.key = 'op_regex' AND n.value <> ''),
        (SELECT 'A filter seems to have been on: no output of '
                || array_to_string(list(op_type ORDER BY op_type)[:4], ', ') || ' was recorded'
         FROM unseen WHERE NOT EXISTS (FROM internal.recorder_notes($run))
         HAVING count(*) > 0)) AS sign
)
SELECT 'op_filter' AS kind, 'info' AS severity,
       sign || '. A fault may begin in an op that was left out.' AS message,
       'Record without op_regex and tensor_dtypes.' AS remedy
FROM signs
WHERE sign IS NOT NULL;
