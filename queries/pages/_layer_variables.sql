-- title: The names of the variables that a layer's calls read or write, with those of the layers inside it
-- param: path VARCHAR | The layer, with those around it.

SELECT n.name AS variable
FROM internal.variable_links AS v JOIN internal.name_links AS n USING (run_id, variable_id)
JOIN internal.ops_of($run) AS o USING (op_id)
WHERE v.run_id = internal.run_named($run) AND o.phase = 'forward' AND starts_with(o.layer_path || '/', $path || '/')
GROUP BY n.name
ORDER BY min(v.variable_id);
