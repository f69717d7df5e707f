-- title: The ops without a trace, of which `tfdbg-sql record` noted why
-- column: kind | unused: TensorFlow prunes it. merged: it becomes part of the op that takes it.
--   untraced: it is in the condition of a compiled loop.

SELECT DISTINCT o.op_id, u.kind
FROM internal.silent_ops($run) AS o
JOIN (SELECT kind, key AS graph_id, unnest(string_split(value, ' ')) AS op_name
      FROM internal.annotations
      WHERE run_id = internal.run_named($run) AND kind IN ('unused', 'merged', 'untraced')) AS u
    USING (graph_id, op_name);
