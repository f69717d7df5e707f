-- title: An input of a graph op
-- column: op_id | The op that takes it.
-- column: input_name | The tensor, as op_name:slot in the same graph.

SELECT run_id, op_id, unnest(range(len(input_names))) AS position, unnest(input_names) AS input_name
FROM internal.ops;
