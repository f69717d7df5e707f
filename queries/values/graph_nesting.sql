-- title: The graphs of a run, each under the one in which it was built
-- use: To see the functions, loop bodies and branches that tracing made of the program.
-- like: graphs
-- column: depth | How many graphs are recorded as lying around it.
-- column: path | Their names and its own, outermost first.
-- column: op_count | Ops recorded in this graph itself.
-- column: trace_count | Tensors traced in it.

WITH RECURSIVE mentions AS (
    SELECT run_id, graph_id, graph_name, outer_graph_id, role, wall_time, 0 AS rank FROM main.graphs
    UNION ALL
    -- TensorFlow 2.1 writes no graphs, so that only their ops tell of them.
    SELECT run_id, graph_id, graph_name, NULL, NULL, wall_time, 1 FROM internal.ops
),
known AS (
    SELECT DISTINCT ON (m.graph_id) m.*
    FROM mentions AS m
    WHERE m.run_id = internal.run_named($run)
    ORDER BY m.graph_id, m.rank, m.wall_time
),
tree AS (
    SELECT k.*, [k.graph_name] AS path, [(k.wall_time, k.graph_id)] AS place
    FROM known AS k ANTI JOIN known AS around ON around.graph_id = k.outer_graph_id
    UNION ALL
    SELECT k.*, list_append(t.path, k.graph_name), list_append(t.place, (k.wall_time, k.graph_id))
    FROM known AS k JOIN tree AS t ON t.graph_id = k.outer_graph_id
),
built AS (
    SELECT o.graph_id, count(*) AS n
    FROM internal.ops AS o WHERE o.run_id = internal.run_named($run) GROUP BY ALL
),
traced AS (
    SELECT t.graph_id, count(*) AS n
    FROM main.traces AS t WHERE t.run_id = internal.run_named($run) GROUP BY ALL
)
SELECT len(t.path) - 1 AS depth, t.graph_name, t.role, coalesce(built.n, 0) AS op_count,
       coalesce(traced.n, 0) AS trace_count, t.path, t.graph_id, t.outer_graph_id
FROM tree AS t LEFT JOIN built USING (graph_id) LEFT JOIN traced USING (graph_id)
ORDER BY t.place;
