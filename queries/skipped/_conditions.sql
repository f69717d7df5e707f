-- title: Each loop and branching at its place, with the op that gives its condition

WITH ops AS MATERIALIZED (FROM internal.ops_of($run)),
conditions AS (
    SELECT g.control_op_id, max(o.op_id) AS op_id, 0 AS rank
    FROM internal.graph_runs($run) AS g JOIN ops AS o USING (graph_id)
    WHERE g.part = 'cond' AND o.op_type NOT IN ('Identity', 'NoOp')
    GROUP BY g.control_op_id
    UNION ALL
    SELECT op_id, source_op_id, 1 FROM internal.edge_links
    WHERE run_id = internal.run_named($run) AND position = 0
)
SELECT DISTINCT ON (o.op_id) o.op_id AS control_op_id, o.file_path, o.line, o.code,
       given.op_name, given.op_id
FROM ops AS o
LEFT JOIN conditions AS c ON c.control_op_id = o.op_id
LEFT JOIN ops AS given ON given.op_id = c.op_id
ORDER BY o.op_id, c.rank;
