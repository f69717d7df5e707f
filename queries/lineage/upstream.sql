-- title: The tensors that a tensor was computed from
-- use: To trace a value back through ops, calls, loops and variables, in its own step and iteration.
-- param: depth INTEGER = 10 | Most edges to follow.
-- param: steps INTEGER = 2 | How many steps back to look, as for the last write of a variable.
-- column: depth | Edges from the tensor, which itself has 0.
-- column: kind | How the edge to via_tensor_id passes: input, argument, result, loop, branch, saved
--   (for the backward pass), variable or element (of a tf.data pipeline).
-- column: basis | How that edge is known: recorded, or inferred and by what.
-- column: position | Which input the edge is, of the op that takes it.
-- column: via_tensor_id | The tensor one edge nearer to the start.
-- column: line | The user's line; for a gradient op, that of its forward op.

FROM internal.walk($run, $tensor_id, -1, $depth, $steps);
