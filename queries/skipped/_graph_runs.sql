-- title: Each graph, with whether it is known to have run, and the op that runs a loop or a branch

WITH RECURSIVE calls AS (FROM internal.call_links WHERE run_id = internal.run_named($run)),
parts AS (FROM calls WHERE kind = 'control flow'),
graphs AS (FROM internal.graph_links WHERE run_id = internal.run_named($run)),
ran(graph_id) AS (
    SELECT graph_id FROM internal.site_links WHERE run_id = internal.run_named($run)
    UNION SELECT callee_graph_id FROM calls WHERE kind = 'python'
    UNION SELECT p.graph_id FROM ran JOIN parts AS p ON p.callee_graph_id = ran.graph_id
)
SELECT DISTINCT ON (g.graph_id)
       g.graph_id, g.role, g.depth, r.graph_name, r.outer_graph_id, p.part, p.op_id AS control_op_id,
       g.graph_id IN (FROM ran) AS has_run, root.role = 'top' AS is_in_session,
       EXISTS (FROM calls AS c WHERE c.kind = 'nested'
               AND coalesce(c.callee_graph_id, g.graph_id) = g.graph_id) AS may_be_nested
FROM graphs AS g
JOIN graphs AS root ON root.graph_id = g.root_graph_id
LEFT JOIN internal.graphs AS r ON r.run_id = g.run_id AND r.graph_id = g.graph_id
LEFT JOIN parts AS p ON p.callee_graph_id = g.graph_id
ORDER BY g.graph_id, r.event_id;
