-- title: The graph ops that left no trace

SELECT o.op_id, o.op_name, o.op_type, o.graph_id, b.num_outputs
FROM internal.op_links AS o JOIN internal.ops AS b USING (run_id, op_id)
WHERE o.run_id = internal.run_named($run) AND o.kind = 'graph'
  AND NOT EXISTS (FROM internal.site_links AS s
                  WHERE s.run_id = o.run_id AND s.graph_id = o.graph_id AND s.op_name = o.op_name);
