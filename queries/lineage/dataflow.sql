-- title: One hop of a value from op to op, eager or in a graph
-- column: op_id | The op that takes the value, as in tensors.
-- column: position | Which of its inputs it is, from 0; NULL where the value crosses into or out of
--   a function, a loop, a branch or a pipeline.
-- column: output_slot | For such a crossing, the output of the op that has the value.
-- column: source_op_id | The op that gives the value.
-- column: source_slot | Which of that op's outputs it is.
-- column: kind | input, argument, result, loop, branch, saved (for the backward pass) or element.
-- column: basis | recorded, or inferred and by what.

SELECT run_id, op_id, position, output_slot, source_op_id, source_slot, kind, basis
FROM internal.edge_links;
