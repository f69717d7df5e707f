-- title: The tensors that the layers of a run returned, each with its layer
-- param: split VARCHAR | train, evaluate, predict or call.

SELECT t.* REPLACE (k.layer_path AS layer_path), k.position
FROM internal.signal_links AS k JOIN internal.tensors_of($run) AS t USING (run_id, op_id, output_slot)
WHERE k.kind = 'output' AND k.split = $split;
