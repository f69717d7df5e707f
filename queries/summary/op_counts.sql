-- title: How often each type of op was built and run
-- use: To see what the program spends its ops on, and what grows when it is traced again.
-- column: op_type | The op's type, or the compiled name of a function.
-- column: graph_op_count | Ops of this type added to graphs.
-- column: trace_count | Their outputs that were traced.
-- column: execution_count | Times that it ran eagerly.

WITH events AS (
    SELECT o.run_id, o.op_type, 'built' AS what FROM internal.ops AS o
    UNION ALL
    SELECT t.run_id, t.op_type, 'traced' FROM internal.graph_tensors AS t
    UNION ALL
    SELECT e.run_id, e.op_type, 'executed' FROM internal.executions AS e
)
SELECT e.op_type, count(*) FILTER (e.what = 'built') AS graph_op_count,
       count(*) FILTER (e.what = 'traced') AS trace_count,
       count(*) FILTER (e.what = 'executed') AS execution_count
FROM events AS e
WHERE e.run_id = internal.run_named($run)
GROUP BY e.op_type
ORDER BY trace_count + execution_count DESC, graph_op_count DESC, e.op_type;
