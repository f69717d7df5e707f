-- title: The graph ops that never ran if the recording is whole, with the reason and what decided it

WITH skipped AS (
    SELECT o.op_id, g.graph_name, g.part, g.control_op_id, 0 AS rank
    FROM internal.silent_ops($run) AS o JOIN internal.skipped_graphs($run) AS g USING (graph_id)
    UNION ALL BY NAME
    SELECT *, 1 AS rank FROM internal.switched_off($run)
    UNION ALL BY NAME
    SELECT w.op_id, 2 AS rank
    FROM internal.witnesses($run) AS w JOIN internal.graph_runs($run) AS g USING (graph_id)
    ANTI JOIN internal.silent_sources($run) USING (op_id)
    WHERE g.has_run AND g.is_in_session
    UNION ALL BY NAME
    SELECT op_id, 2 AS rank FROM internal.noted_ops($run)
    GROUP BY op_id HAVING bool_and(kind = 'unused')
)
SELECT DISTINCT ON (op_id) op_id, graph_name, part, control_op_id,
       CASE WHEN part = 'body' THEN 'empty_loop'
            WHEN part IS NOT NULL THEN 'branch_not_taken'
            WHEN graph_name IS NOT NULL THEN 'never_called'
            ELSE 'unused' END AS reason
FROM skipped
ORDER BY op_id, rank;
