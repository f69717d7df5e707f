-- title: The ops without a trace, of which `tfdbg-sql record` noted why
-- column: kind | unused: TensorFlow prunes it. merged: it becomes part of the op that takes it.
--   untraced: it is in the condition of a compiled loop.

SELECT DISTINCT o.op_id, u.kind
FROM internal.silent_ops($run) AS o JOIN internal.ops_of($run) AS named USING (op_id)
JOIN (SELECT kind, key AS graph_id, unnest(string_split(value, ' ')) AS op_name
      FROM internal.annotations
      WHERE run_id = internal.run_named($run) AND kind IN ('unused', 'merged', 'untraced')) AS u
    ON u.graph_id = o.graph_id AND u.op_name = named.op_name;
