-- title: A graph: a trace of a function, a loop body, a branch, or the graph around them all
-- column: graph_id | TensorFlow's id of the graph.
-- column: graph_name | Name of the function, loop body or branch.
-- column: outer_graph_id | The graph that was being built when this one was.
-- column: role | top, function, loop, branch or data (a function of a tf.data pipeline).
-- column: function_name | The outermost function around it.
-- column: instrumented_ops | Names of the instrumented ops, which TensorFlow leaves out.
-- column: original_graph_def | The serialised GraphDef, which TensorFlow leaves out.
-- column: instrumented_graph_def | The same with its debug ops.

SELECT g.run_id, g.graph_id, g.graph_name, g.outer_graph_id, k.role, k.function_name,
       g.instrumented_ops, g.original_graph_def, g.instrumented_graph_def, g.wall_time, g.event_step
FROM internal.graphs AS g
LEFT JOIN internal.graph_links AS k USING (run_id, graph_id);
