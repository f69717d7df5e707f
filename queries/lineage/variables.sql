-- title: The variables of a run, by the line that made each
-- use: To find a variable for variable_history, or one that is never written.
-- like: variable_ops
-- column: name | Its name, if `tfdbg-sql record` or a Session recorded one.
-- column: file_path | The user's file that made it; NULL if that was before the recording.
-- column: line | The line in it.
-- column: code | The text of that line.
-- column: read_ops | How many ops read it.
-- column: write_ops | How many ops write it, its first value included.

WITH names AS (SELECT variable_id, name FROM internal.name_links WHERE run_id = internal.run_named($run)),
used AS (
    SELECT variable_id, min(op_id) FILTER (access = 'create') AS op_id,
           count(DISTINCT op_id) FILTER (access = 'read') AS read_ops,
           count(DISTINCT op_id) FILTER (access = 'write') AS write_ops
    FROM internal.variable_links WHERE run_id = internal.run_named($run) GROUP BY variable_id
)
SELECT v.variable_id, coalesce(n.name, if(o.kind = 'graph', o.op_name, NULL)) AS name,
       o.file_path, o.line, o.code, v.read_ops, v.write_ops
FROM used AS v LEFT JOIN names AS n USING (variable_id)
LEFT JOIN internal.ops_of($run) AS o USING (op_id)
ORDER BY abs(v.variable_id);
