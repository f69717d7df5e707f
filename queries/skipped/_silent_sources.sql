-- title: The silent ops whose result leads to a traced op or to a Merge, past other silent ops
-- column: has_run | Whether a traced op needed it. A Merge, a loop or a branching may do without
--   some of its inputs.

WITH RECURSIVE silent AS MATERIALIZED (FROM internal.silent_ops($run)),
inputs AS MATERIALIZED (
    SELECT e.op_id, e.source_op_id, s.op_type AS source_op_type
    FROM internal.edge_links AS e JOIN silent AS s ON s.op_id = e.source_op_id
    WHERE e.run_id = internal.run_named($run) AND e.kind = 'input' AND e.position IS NOT NULL
),
sources(op_id, has_run) AS (
    SELECT op_id, NOT internal.is_control_flow_op(op_type)
    FROM internal.site_links WHERE run_id = internal.run_named($run)
    UNION SELECT op_id, false FROM silent WHERE op_type IN ('Merge', 'NextIteration')
    UNION SELECT i.source_op_id, s.has_run AND i.source_op_type <> 'Merge'
                                 AND NOT internal.is_control_flow_op(i.source_op_type)
          FROM sources AS s JOIN inputs AS i USING (op_id)
)
SELECT op_id, bool_or(has_run) AS has_run FROM sources SEMI JOIN silent USING (op_id) GROUP BY op_id;
