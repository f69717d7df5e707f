-- title: The size of each function, and how often it was traced, from run to run
-- use: To see when a graph grew, or when retracing began. Runs are taken in the order of their start.
-- column: function_name | An outermost function; NULL for the graph of a Session, or for eager ops.
-- column: kind | graph, or eager for the ops that ran outside any graph.
-- column: graph_count | Times that the function was traced.
-- column: op_count | Ops in its largest trace, loops and branches included; distinct eager ops.
-- column: previous_run | The latest earlier run that has the function.
-- column: graph_change | How many more times it was traced than there.
-- column: op_change | How many more ops it has than there.

WITH traces AS (
    SELECT run_id, o.kind, g.function_name, g.root_graph_id, sum(o.n) AS op_count
    FROM (
        SELECT run_id, kind, graph_id, count(*) AS n FROM internal.op_links
        WHERE kind = 'graph' OR graph_id IS NULL GROUP BY ALL
    ) AS o
    LEFT JOIN internal.graph_links AS g USING (run_id, graph_id)
    GROUP BY ALL
), functions AS (
    SELECT run_id, kind, nullif(function_name, '') AS function_name,
           count(root_graph_id) AS graph_count, max(op_count)::BIGINT AS op_count
    FROM traces GROUP BY ALL
)
SELECT r.run, f.function_name, f.kind, f.graph_count, f.op_count,
       lag(r.run) OVER history AS previous_run,
       f.graph_count - lag(f.graph_count) OVER history AS graph_change,
       f.op_count - lag(f.op_count) OVER history AS op_change
FROM functions AS f JOIN internal.tagged_runs($tag) AS r USING (run_id)
WINDOW history AS (PARTITION BY f.kind, f.function_name ORDER BY r.number)
ORDER BY r.number, f.kind DESC, f.function_name;
