-- title: Which op of the baseline each op of the candidate is
-- use: To join two runs. Names and lines shift under an innocent edit; this goes by structure.
-- like: first_divergence
-- column: op_id | The op in the candidate. An op of a retraced function has a row for each trace.
-- column: iteration | Which execution of an eager op within a step; NULL in a graph.
-- column: baseline_op_id | The same op in the baseline.
-- column: baseline_iteration | Which execution of it.
-- column: baseline_op_name | Its name there.
-- column: baseline_file_path | Its file there.
-- column: baseline_line | Its line there.
-- column: confidence | From 0 to 1: the weight of the clues that only these two ops share.
-- column: evidence | Their kinds: structure, inputs, consumers, function, source, values, name, order.

WITH pairs AS (
    SELECT p.confidence, p.evidence, c.*, b.op_ids AS baseline_op_ids,
           b.iteration AS baseline_iteration, b.op_name AS baseline_op_name,
           b.file_path AS baseline_file_path, b.line AS baseline_line
    FROM internal.node_pairs(internal.run_named($baseline), [internal.run_named($candidate)]) AS p
    JOIN internal.nodes([internal.run_named($candidate)]) AS c ON c.node_id = p.node_id
    JOIN internal.nodes([internal.run_named($baseline)]) AS b ON b.node_id = p.baseline_node
    WHERE b.node_type = c.node_type
)
SELECT own.op_id, iteration, op_type, op_name, function_name, file_path, line, code,
       other.op_id AS baseline_op_id, baseline_iteration, baseline_op_name, baseline_file_path,
       baseline_line, confidence, evidence
FROM pairs, unnest(op_ids) AS own(op_id), unnest(baseline_op_ids) AS other(op_id)
ORDER BY node_id, own.op_id, other.op_id;
