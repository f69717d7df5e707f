-- title: The edges into the tensors of one step
-- use: To write lineage queries of your own: join both ends to `tensors`.
-- like: upstream
-- param: step BIGINT | The step.
-- param: steps INTEGER = 2 | How many steps back to look for the last write of a variable.
-- column: tensor_id | The tensor that was computed.
-- column: source_tensor_id | A tensor that it was computed from, past any ops without traces.
-- column: kind | input, argument, result, loop, branch, saved, variable or element.
-- column: basis | How the edge is known: recorded, or inferred and by what.

WITH stretch AS MATERIALIZED (FROM internal.stretch($run, $step - $steps, $step))
SELECT e.tensor_id, e.position, e.source_tensor_id, e.kind, e.basis
FROM internal.edges_between($run, (SELECT since FROM stretch), (SELECT until FROM stretch)) AS e
WHERE e.tensor_id IN (SELECT t.tensor_id FROM internal.tensors_of($run) AS t WHERE t.step = $step)
ORDER BY ALL;
