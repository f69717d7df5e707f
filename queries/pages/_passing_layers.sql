-- title: The layers whose outputs were all made outside them
-- param: split VARCHAR | train, evaluate, predict or call.

SELECT k.layer_path
FROM internal.signal_links AS k JOIN internal.ops_of($run) AS o USING (op_id)
WHERE k.run_id = internal.run_named($run) AND k.kind = 'output' AND k.split = $split
GROUP BY k.layer_path
HAVING bool_or(starts_with(o.layer_path || '/', k.layer_path || '/')) IS NOT true
ORDER BY k.layer_path;
