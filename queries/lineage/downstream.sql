-- title: The tensors that were computed from a tensor
-- use: To see what a bad value reached, through ops, calls, loops and variables.
-- like: upstream
-- param: run RUN | The run to inspect.
-- param: tensor_id BIGINT | The tensor, from `tensors` or from any query.
-- param: depth INTEGER = 10 | Most edges to follow.
-- param: steps INTEGER = 2 | How many steps ahead to look.

FROM internal.walk($run, $tensor_id, 1, $depth, $steps);
