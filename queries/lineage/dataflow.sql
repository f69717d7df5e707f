-- title: One hop of a value from op to op, eager or in a graph
-- like: internal.edge_links
-- column: position | Which of its inputs it is, from 0; NULL where the value crosses into or out of
--   a function, a loop, a branch or a pipeline.
-- column: output_slot | For such a crossing, the output of the op that has the value.
-- column: kind | input, argument, result, loop, branch, saved (for the backward pass) or element.

SELECT run_id, op_id, position, output_slot, source_op_id, source_slot, kind, basis
FROM internal.edge_links;
