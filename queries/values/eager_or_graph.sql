-- title: Which lines ran eagerly, and which in a graph
-- use: To learn why a tensor has no numpy(), or which code a tf.function has not captured.
-- column: ran_as | eager, graph, or call (the eager results of a call of a function).
-- column: op_count | Distinct ops with a recorded output.

SELECT t.file_path, t.line,
       if(t.kind = 'eager' AND t.function_name IS NOT NULL, 'call', t.kind) AS ran_as,
       t.function_name, count(DISTINCT t.op_id) AS op_count, count(*) AS tensor_count,
       any_value(t.code) AS code
FROM internal.tensors_of($run) AS t
GROUP BY ALL
ORDER BY t.file_path, t.line, ran_as, t.function_name;
