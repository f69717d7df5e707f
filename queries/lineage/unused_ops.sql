-- title: Ops whose result no other op takes
-- use: When a line seems to do nothing, as when the result of a clip or a mask is never assigned.
-- param: everything BOOLEAN = false | Also constants, arguments, results of calls and gradients.
-- column: status | ran, never ran, or not observable (the mode does not trace the op).
-- column: caveat | How the result may be used all the same; NULL if it cannot be.
-- column: run_count | How many tensors it made.

WITH ops AS (
    SELECT o.*, if(o.kind = 'graph', g.role, '') AS role, b.op_id IS NOT NULL AS has_outputs
    FROM internal.ops_of($run) AS o
    LEFT JOIN (FROM internal.graph_links WHERE run_id = internal.run_named($run)) AS g
        USING (graph_id)
    LEFT JOIN (FROM internal.ops WHERE run_id = internal.run_named($run) AND num_outputs > 0) AS b
        USING (op_id)
),
edges AS (FROM internal.edge_links WHERE run_id = internal.run_named($run)),
counts AS (SELECT op_id, count(*) AS run_count FROM internal.tensors_of($run) GROUP BY op_id),
-- A call within a graph has no record, so neither have its arguments.
callers AS (FROM internal.call_links WHERE run_id = internal.run_named($run) AND kind = 'nested'),
-- The health modes trace only floats. An op that takes one mostly gives one.
traceable AS (
    SELECT DISTINCT op_id FROM edges
    WHERE position = 0 AND source_op_id IN (SELECT op_id FROM counts)
),
statuses AS (
    SELECT o.op_id, c.run_count,
           CASE WHEN c.run_count > 0 THEN 'ran'
                WHEN NOT EXISTS (FROM counts) OR internal.is_untraced_op(o.op_type) THEN 'not observable'
                WHEN m.mode IN ('FULL_TENSOR', 'NO_TENSOR', 'SHAPE')
                    OR o.op_id IN (FROM traceable) AND NOT internal.is_non_float_op(o.op_type)
                    THEN 'never ran'
                ELSE 'not observable' END AS status
    FROM ops AS o LEFT JOIN counts AS c USING (op_id),
         (FROM internal.runs WHERE run_id = internal.run_named($run)) AS m
)
SELECT o.op_name, o.op_type, o.file_path, o.line, o.code, o.function_name,
       s.status,
       CASE WHEN o.kind = 'eager' THEN 'Python may have read it'
            WHEN o.role = 'top' AND s.status <> 'never ran' THEN 'a Session may have fetched it'
            WHEN o.function_name IS NULL AND s.status <> 'never ran'
                THEN 'it may be a result of its loop or branch'
            WHEN o.op_id < (SELECT max(last_op_id) FROM callers WHERE graph_id = o.graph_id)
                THEN 'a nested call may have taken it' END AS caveat,
       s.run_count, o.op_id
FROM ops AS o JOIN statuses AS s USING (op_id)
WHERE o.op_id NOT IN (SELECT source_op_id FROM edges)
  AND if(o.kind = 'eager', s.run_count > 0, o.has_outputs)
  -- A Session runs only what it needs, and does not mark the results of a loop or a branch.
  AND NOT (o.role IN ('loop', 'branch') AND o.function_name IS NULL AND s.status = 'ran')
  AND NOT (o.op_type = 'Identity' AND o.role <> 'top')
  AND ($everything OR NOT (o.is_gradient OR internal.is_plumbing_op(o.op_type)
                          OR ends_with(o.op_name, '/ReadVariableOp')))
ORDER BY o.op_id;
