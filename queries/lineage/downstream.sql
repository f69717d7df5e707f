-- title: The tensors that were computed from a tensor
-- use: To see what a bad value reached, through ops, calls, loops and variables.
-- like: upstream
-- param: depth INTEGER = 10 | Most edges to follow.
-- param: steps INTEGER = 2 | How many steps ahead to look.

FROM internal.walk($run, $tensor_id, 1, $depth, $steps);
