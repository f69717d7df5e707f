-- title: A graph: a trace of a function, a loop body, a branch, or the graph around them all
-- like: internal.graphs
-- column: role | top, function, loop, branch or data (a function of a tf.data pipeline).
-- column: function_name | The outermost function around it.
-- column: instrumented_ops | Names of the instrumented ops, which TensorFlow leaves out.
-- column: original_graph_def | The serialised GraphDef, which TensorFlow leaves out.

SELECT g.run_id, g.graph_id, g.graph_name, g.outer_graph_id, k.role, k.function_name,
       g.instrumented_ops, g.original_graph_def, g.instrumented_graph_def, g.wall_time, g.event_step
FROM internal.graphs AS g
LEFT JOIN internal.graph_links AS k USING (run_id, graph_id);
