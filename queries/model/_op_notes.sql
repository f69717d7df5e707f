-- title: What `tfdbg-sql record` noted of each op of a graph
-- column: attributes | A JSON object.
-- column: waits_for | The names of the ops that must run first, though it takes no value of theirs.

SELECT DISTINCT o.op_id, o.graph_id, n.note -> 'attributes' AS attributes,
       n.note ->> '$.after[*]' AS waits_for
FROM (SELECT key AS graph_id, unnest(value -> '$[*]') AS note FROM internal.annotations
      WHERE run_id = internal.run_named($run) AND kind = 'ops') AS n
JOIN internal.ops_of($run) AS o ON o.graph_id = n.graph_id AND o.op_name = (n.note ->> 'name');
